"""Large images

The camvid model above predicts a wall of test images, saved as PNG, with `predict --out`. Memory
is the command's peak resident size. Agreement is the share of pixels on which its tiles give the
class that the same network does in one pass over the whole image.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

import paddleline
from benchmarks.bench import Row, dataset, emptied, json_of
from benchmarks.whole_runs import whole_run
from paddleline.models.runtime import Runtime
from paddleline.tasks.segmentation.data.tiles import painted, tiles
from paddleline.vision.backbones.any_size import pyramid_at_shape
from paddleline.vision.images.masks import from_text

FORMATS = {"Peak MB": "{:,.0f}", "Agreement": "{:.1%}"}
LOSES = {"Agreement": lambda share: share < 0.99, "Peak MB": lambda size: size > 1500}
LARGE = 8000
FITTING = (704, 960)


def wall(height: int, width: int) -> np.ndarray:
    photos = cycle(np.asarray(Image.open(f)) for f in sorted(dataset("camvid").glob("test/*")))
    down, across, _ = next(photos).shape
    rows = [np.hstack(list(islice(photos, width // across + 1))) for _ in range(height // down + 1)]
    return np.vstack(rows)[:height, :width]


def agreement(bundle: Path, image: np.ndarray) -> float:
    model = paddleline.load(bundle)
    rules = model.info.preprocessing
    (answer,) = model.predict(image, slices=max(rules.shape))
    shape = image.shape[:2]
    graph = pyramid_at_shape(bundle / "model.onnx", shape).SerializeToString()
    (logits,) = Runtime(graph, 1).run({"images": image[None].copy()})["logits"]
    at_once = rules.model_copy(update={"size": shape})
    whole = painted(logits, *tiles(shape, at_once), shape, at_once)
    return float((from_text(answer["mask"]) == whole).mean())


def measure() -> Iterator[Row]:
    bundle = whole_run("camvid") / "export/base"
    folder = emptied("tiles")
    Image.fromarray(wall(LARGE, LARGE)).save(folder / "wall.png", compress_level=1)
    options = folder / "wall.png", "--json", "--out", folder / "out"
    peak = json_of("paddleline", "predict", bundle, *options)["peak_bytes"]
    yield {"Image": f"{LARGE:,} x {LARGE:,}", "Peak MB": peak / 1e6}
    yield {"Image": "{1} x {0}".format(*FITTING), "Agreement": agreement(bundle, wall(*FITTING))}
