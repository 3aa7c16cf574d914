"""Time a bundle, in turns with base, in every runtime that is present."""

from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.data.cache import open_originals
from paddleline.deploy.bundle import open_bundle
from paddleline.measure.inference import measure_bundle
from paddleline.measure.params import BenchmarkParams

SAMPLES = 8


def run(params: BenchmarkParams, bundle: Path, base: Path, originals: Path, out: Path) -> None:
    val = open_originals(originals, open_bundle(bundle).model.task)["val"]
    files = [val.file(row) for row in range(min(SAMPLES, len(val)))]
    write_json(out, measure_bundle(bundle, base, files, params))
