"""From a photo to the answer

The script is the next section's MobileNetV3-large, with that section's score. It is served as
people do it: Pillow decodes and resizes, and ONNX Runtime runs the float model. An expert would
run the same network in its fastest runtime and float precision. Our budget, as
`init --max-latency-ms` with `--latency-of network`, lets the search use half of that time. The
first seed's run is a whole one. Each further seed trains the variant that it recommended.

The photos are eight of val's, enlarged and given grain, as JPEG of quality 90. Everything is timed
in turns, on one thread, from a file's bytes to the class. `PADDLELINE_SEEDS` sets the number of
seeds, and a point of accuracy is within their noise.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from statistics import mean

import cv2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import paddleline
from benchmarks.against_scripts import DATA, SCRIPTS, YARDSTICK, seeds
from benchmarks.bench import HERE, RUNS, SCRATCH, Row, Workspace, peer, seconds_of
from benchmarks.within_budgets import described, shipped_by
from paddleline.config.stored import read_json, write_json
from paddleline.data.tensors import TensorSpec
from paddleline.measure.fastest import Graph
from paddleline.measure.latency import Turn, speedup, take_turn, time_in_turns
from paddleline.models.cpu_runtimes import allowed_runtimes, open_graph
from paddleline.models.runtime import Runtime
from paddleline.report.charts import BLUE, GREY
from paddleline.search.choice import HEADROOM
from paddleline.workspace.recipes import budget_settings

PHOTOS = {"512 x 384": (512, 384), "1920 x 1080": (1920, 1080), "4000 x 3000": (4000, 3000)}
FORMATS = {"Seeds": "{}", "Top-1": "{:.1%}"} | dict.fromkeys(("Network alone", *PHOTOS), "{}")
SIZE = 160
SHORT_SIDE = 176
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
GRAIN = 4  # grey levels
SECONDS = 5


def enlarged(file: Path, size: tuple[int, int]) -> bytes:
    pixels = np.asarray(Image.open(file).convert("RGB").resize(size, Image.Resampling.BICUBIC))
    grain = GRAIN * np.random.default_rng(0).standard_normal((*pixels.shape[:2], 1), np.float32)
    photo = BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(photo, "JPEG", quality=90)
    return photo.getvalue()


def scripts_answer(network: Runtime, photo: bytes) -> int:
    image = Image.open(BytesIO(photo)).convert("RGB")
    width, height = (round(side * SHORT_SIDE / min(image.size)) for side in image.size)
    left, top = (width - SIZE) // 2, (height - SIZE) // 2
    image = image.resize((width, height), Image.Resampling.BICUBIC)
    pixels = np.asarray(image.crop((left, top, left + SIZE, top + SIZE)), np.float32)
    return int(network(((pixels / 255 - MEAN) / STD).transpose(2, 0, 1)[None]).argmax())


@cache
def scripts_network() -> Path:
    file = RUNS / "script.onnx"
    if not file.exists():
        RUNS.mkdir(parents=True, exist_ok=True)
        seconds_of(*peer("timm_export.py", SCRIPTS[YARDSTICK], SIZE, file))
    return file


@cache
def expert() -> tuple[str, Turn, float]:
    """The script's network in its fastest runtime, and its milliseconds there."""
    inputs = {"images": np.random.default_rng(0).standard_normal((1, 3, SIZE, SIZE), np.float32)}
    specs = {"images": TensorSpec((3, SIZE, SIZE), "float32")}
    graph = Graph(partial(open_graph, file=scripts_network(), inputs=specs), [inputs])
    turns = {name: graph.turn(name, 1) for name in allowed_runtimes("auto")}
    times = np.median(time_in_turns(list(turns.values()), SECONDS), (1, 2))
    fastest = list(turns)[times.argmin()]
    return fastest, turns[fastest], float(times.min())


def ours(data: str) -> Path:
    budget = budget_settings(max_latency_ms=round(expert()[2] / 2 / HEADROOM, 2))
    settings = DATA[data] | budget | {"report.latency_of": "network"}
    return shipped_by(f"answers-{data}", data, settings)


def top1(data: str, seed: int) -> float:
    """Of the variant that the first seed's run recommends."""
    record = ours(data) / f"seed-{seed}.json"
    if not record.exists():
        summary = read_json(ours(data) / "summary.json")
        work = Workspace(SCRATCH / ours(data).name).set({"train.seed": seed})
        write_json(record, work.score(summary["recommended"] or summary["nearest"]))
    return float(read_json(record))


def turn_on(photos: list[bytes], answer: Callable[[bytes], object]) -> Turn:
    return lambda number: take_turn(partial(answer, photos[number % len(photos)]))


def compared(kept: Path) -> dict[str, tuple[float, float]]:
    """By what is timed: the script's milliseconds, and our speed against it."""
    model = paddleline.load(kept / "bundle", threads=1)
    network = partial(model.runtime.run, model.info.preprocessing.example_inputs(1))
    pairs: dict[str, list[Turn]] = {"Network alone": [expert()[1], lambda _: take_turn(network)]}
    answers = partial(scripts_answer, Runtime(scripts_network(), 1)), model.predict
    for name, size in PHOTOS.items():
        photos = [enlarged(file, size) for file in sorted((kept / "samples").iterdir())]
        pairs[name] = [turn_on(photos, answer) for answer in answers]
    times = {name: time_in_turns(pair, SECONDS) for name, pair in pairs.items()}
    return {name: (float(np.median(own[0])), speedup(*own)) for name, own in times.items()}


def measure() -> Iterator[Row]:
    scripts = read_json(HERE / "results/against_scripts.json")["rows"]
    for data in DATA:
        scores = [top1(data, seed) for seed in seeds()]
        cv2.setNumThreads(1)
        timings = compared(ours(data))
        ms = {key: own[0] for key, own in timings.items()}
        speeds = {key: own[1] for key, own in timings.items()}
        script = next(
            s for s in scripts if (s["Data"], s["Model"]) == (data, f"script, {YARDSTICK}")
        )
        yield {
            "Data": data,
            "Model": f"the script (its network alone: in {expert()[0]})",
            **{key: script[key] for key in ("Seeds", "Top-1")},
            **{key: f"{ms[key]:.1f} ms" for key in ms},
        }
        yield {
            "Data": data,
            "Model": described(ours(data))["Network"],
            "Seeds": len(scores),
            "Top-1": mean(scores),
            **{key: f"{ms[key] / speeds[key]:.1f} ms, {speeds[key]:.1f}x" for key in ms},
        }


def draw(rows: list[Row], figure: Figure) -> str:
    figure.set_size_inches(8, 2.2)
    script, own = rows[:2]
    labels = [f"timm script, {script['Top-1']:.1%}", f"Paddleline, {own['Top-1']:.1%}"]
    panels = figure.subplots(1, len(PHOTOS), sharey=True)
    for axes, photo in zip(panels, PHOTOS, strict=True):
        texts = [script[photo], own[photo]]
        bars = axes.barh(labels, [float(text.split()[0]) for text in texts], color=[GREY, BLUE])
        axes.bar_label(bars, texts, padding=3)
        axes.set(title=f"{photo} px", xticks=[])
        axes.margins(x=0.45)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle(f"From a JPEG's bytes to the answer, on {own['Data']}")
    return "The time of an answer: the script's and ours, for three sizes of photo"
