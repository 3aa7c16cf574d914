"""Time a bundle, in turns with base, in every runtime that is present."""

from pathlib import Path

from paddleline.config.benchmark import BenchmarkParams
from paddleline.data.cache import open_originals
from paddleline.measure.inference import measure_bundle
from paddleline.stored import write_json

IMAGES = 8


def run(params: BenchmarkParams, bundle: Path, base: Path, originals: Path, out: Path) -> None:
    val = open_originals(originals)["val"]
    files = [val.file(row) for row in range(min(IMAGES, len(val)))]
    write_json(out, measure_bundle(bundle, base, files, params))
