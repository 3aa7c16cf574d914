"""Against the plain script

The script fine-tunes timm's weights for 8 epochs at 160 px (AdamW at 1e-3, one-cycle, batch 32,
random crops and flips, label smoothing, a zeroed head), and exports the last epoch. Ours is `init`
with `search.speedup: 1.5`, and `snakemake --cores 8`. Both learn from one train split, and are
scored on one test split: flowers' val (736 photos), and 470 of caltech30. All files are timed in
turns, in ONNX Runtime on one thread, and set against the MobileNetV3-large script. Ours are from a
search that had no large networks, and no size above 192 px. Minutes are the processor's,
for a whole run from nothing, held to one core by `taskset`. On flowers, one of that script's two
runs had two cores and took 13.1; the other took 10.8. Scripts for other networks appear once
`budgets` has run them. The recipe was tuned on a holdout within train and val, but both sets' test
scores had been seen for earlier recipes.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, PercentFormatter

from benchmarks.bench import (
    HELD_OUT,
    RUNS,
    SEEDS,
    Row,
    dataset,
    json_of,
    peer,
    processor_minutes,
    timed,
    workspace,
)
from paddleline.config.branches import INT8_SUFFIX
from paddleline.config.stored import read_json, write_json
from paddleline.measure.latency import speedup
from paddleline.report.charts import BLUE, GREEN, GREY

FORMATS = {
    "Seeds": "{}",
    "Top-1": "{:.1%}",
    "ms": "{:.2f}",
    "MB": "{:.1f}",
    "Minutes": "{:.1f}",
    "Points above the script": "{:+.1f}",
    "Speed against it": "{:.2f}x",
}
LOSES = {"Points above the script": lambda gain: gain < 0}
DATA = {"flowers": HELD_OUT, "caltech30": {}}
BRISK = {"search.speedup": 1.5}
SCRIPTS = {
    "MobileNetV3-large": "mobilenetv3_large_100.ra_in1k",
    "MobileNetV3-small": "mobilenetv3_small_100.lamb_in1k",
    "MobileNetV4-conv-small": "mobilenetv4_conv_small.e2400_r224_in1k",
    "ResNet18": "resnet18.a1_in1k",
}
YARDSTICK = "MobileNetV3-large"


def seeds() -> tuple[int, ...]:
    return SEEDS[: int(os.environ.get("PADDLELINE_SEEDS", len(SEEDS)))]


def searched(data: str, seed: int, name: str = "default", settings: Row | None = None) -> Path:
    """A folder with the run's results. Runs share a workspace, so only the first is timed."""
    kept = RUNS / f"search-{data}-{seed}-{name}"
    if not kept.exists():
        work = workspace(f"search-{data}", dataset(data), "auto", DATA[data] | BRISK, reuse=True)
        is_first = not (work.folder / "results").exists()
        started = processor_minutes()
        work.set({"train.seed": seed} | (settings or {})).run(engine="snakemake")
        minutes = processor_minutes() - started
        for stage in ("prepare", "export", "report"):
            shutil.copytree(work.folder / "results" / stage, kept / stage)
        write_json(kept / "time.json", {"minutes": minutes} if is_first else {})
    return kept


def scripted(data: str, weights: str, seed: int) -> Row:
    """On our splits."""
    record, model = (RUNS / f"{data}-{weights}-{seed}.{end}" for end in ("json", "onnx"))
    if not record.exists():
        work = workspace(f"splits-{data}", dataset(data), "auto", DATA[data], reuse=True)
        work.run("prepare")
        manifest = work.folder / "results/prepare/manifest.jsonl"
        started = processor_minutes()
        result = json_of(*peer("timm_script.py", weights, dataset(data), manifest, seed, model))
        write_json(record, {"top1": result["top1"], "minutes": processor_minutes() - started})
    return read_json(record) | {"file": model}


def shipped(results: Path, variant: str) -> Row:
    row = read_json(results / "report/summary.json")["variants"][variant]
    network = f"{row['network']}, {row['image_size']} px"
    network += ", INT8" * variant.endswith(INT8_SUFFIX)
    return {"top1": row["top1"], "file": results / "export" / variant / "model.onnx", "is": network}


def scripts_for(data: str, seed: int) -> dict[str, str]:
    """The yardstick comes first."""
    return {
        name: weights
        for name, weights in SCRIPTS.items()
        if name == YARDSTICK or (RUNS / f"{data}-{weights}-{seed}.json").exists()
    }


def one_seed(data: str, seed: int) -> dict[str, Row]:
    ours = searched(data, seed)
    summary = read_json(ours / "report/summary.json")
    scripts = scripts_for(data, seed)
    runs = {f"script, {name}": scripted(data, own, seed) for name, own in scripts.items()}
    runs |= {f"ours, {name}": shipped(ours, name) for name in summary["variants"]}
    runs["ours, recommended"] = shipped(ours, summary["recommended"])
    runs["ours, recommended"] |= read_json(ours / "time.json")
    times = timed([run["file"] for run in runs.values()])
    usual = next(iter(runs.values()))
    return {
        name: {
            "Network": run.get("is", ""),
            "Top-1": run["top1"],
            "ms": float(np.median(times[0])) / speedup(times[0], own),
            "MB": run["file"].stat().st_size / 1e6,
            **({"Minutes": run["minutes"]} if "minutes" in run else {}),
            "Points above the script": 100 * (run["top1"] - usual["top1"]),
            "Speed against it": speedup(times[0], own),
        }
        for (name, run), own in zip(runs.items(), times, strict=True)
    }


def averaged(rows: list[Row]) -> Row:
    networks = "; ".join(dict.fromkeys(row["Network"] for row in rows))
    keys = [key for key in rows[0] if key != "Network"]
    figures = {key: mean(row[key] for row in rows if key in row) for key in keys}
    return {"Network": networks, "Seeds": len(rows), **figures}


def measure() -> Iterator[Row]:
    for data in DATA:
        runs = [one_seed(data, seed) for seed in seeds()]
        for name in runs[0]:
            rows = [run[name] for run in runs if name in run]
            yield {"Data": data, "Model": name, **averaged(rows)}


def draw(rows: list[Row], figure: Figure) -> str:
    figure.set_size_inches(8, 3.4)
    for axes, data in zip(figure.subplots(1, len(DATA)), DATA, strict=True):
        points = {row["Model"]: (row["ms"], row["Top-1"]) for row in rows if row["Data"] == data}
        recommended = points.pop("ours, recommended")  # not on the front: it differs by seed
        ours = sorted(point for name, point in points.items() if name.startswith("ours"))
        front = [own for own in ours if not any(o[0] < own[0] and o[1] >= own[1] for o in ours)]
        axes.plot(*zip(*ours, strict=True), "o", color=BLUE, mfc="white")
        axes.plot(*zip(*front, strict=True), "o-", color=BLUE, label="our front")
        axes.plot(*recommended, "*", color=GREEN, ms=16, label="recommended")
        scripts = {name: point for name, point in points.items() if name.startswith("script")}
        axes.plot(*zip(*scripts.values(), strict=True), "s", color=GREY, label="timm scripts")
        for name, point in scripts.items():
            label = name.removeprefix("script, ").removeprefix("MobileNet")
            axes.annotate(label, point, (5, -3), textcoords="offset points", fontsize="small")
        axes.set(title=data, xlabel="latency (ms)", xscale="log")
        axes.set_xlim(right=2 * max(points.values())[0])
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 10]))
        axes.set_ylim(bottom=min(top1 for _, top1 in scripts.values()) - 0.01)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("test top-1")
    figure.axes[0].legend(frameon=False, loc="lower right")
    return "Accuracy against latency: our front, and the scripts"
