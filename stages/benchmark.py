"""Time a bundle, in turns with base, in every runtime that is present."""

from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.data.cache import timed_files
from paddleline.deploy.bundle import open_bundle
from paddleline.measure.inference import measure_bundle
from paddleline.measure.params import BenchmarkParams


def run(params: BenchmarkParams, bundle: Path, base: Path, originals: Path, out: Path) -> None:
    files = timed_files(originals, open_bundle(bundle).model.task)
    write_json(out, measure_bundle(bundle, base, files, params))
