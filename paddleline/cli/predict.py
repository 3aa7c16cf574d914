"""Runs a bundle on files."""

import csv
import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from paddleline.cli.files import sample_files
from paddleline.console import console, output, progress
from paddleline.errors import UserError
from paddleline.spreadsheet import as_text
from paddleline.terminal import escaped

if TYPE_CHECKING:
    from paddleline.deploy.predictor import Prediction

BundlePath = Annotated[
    Path, Argument(help="results/recommended, or a folder under results/export/.")
]
SamplePaths = Annotated[list[Path], Argument(help="Files, and folders of them.")]
RuntimeName = Annotated[str, Option(help="See docs/deployment.md.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON line per file.")]


def predict(
    bundle: BundlePath,
    paths: SamplePaths,
    top: Annotated[int, Option(min=1, help="Labels per file.")] = 5,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print one CSV row per label.")] = False,
    runtime: RuntimeName = "onnxruntime",
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="Boxes: in place of the tuned thresholds.")
    ] = None,
    slices: Annotated[
        int | None,
        Option(
            min=32, metavar="PIXELS", help="Boxes, masks: take large images in parts this wide."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Boxes, masks: a folder for them, drawn and as labels.")
    ] = None,
) -> None:
    """Run a bundle. A bad file is reported, the rest go on, and the exit status is 1."""
    if as_json and as_csv:
        raise UserError("Choose one of --json and --csv.")
    run = PredictionRun(bundle, paths, runtime)
    part = run.predictor.part
    writer = csv.writer(sys.stdout)
    width = max(len(str(file)) for file in run.files)
    info = run.predictor.info
    with part.saving(out, run.files, info) if out else nullcontext(lambda _: None) as save:
        if as_csv:
            writer.writerow(["file", *part.csv_heading(info)])
        for prediction in run.predictions(top, min_score, slices):
            save(prediction)
            file = prediction["file"]
            line = None if as_json or as_csv else part.as_line(prediction)
            if as_csv:
                writer.writerows(map(_cell, [file, *row]) for row in part.csv_rows(prediction))
            elif line is None:
                print(json.dumps(prediction))
            else:
                output.print(f"{file:{width}}  {line}")
    raise Exit(run.status)


class PredictionRun:
    def __init__(self, bundle: Path, paths: list[Path], runtime: str) -> None:
        from paddleline.data.cache import data_part
        from paddleline.deploy.predictor import Predictor

        self.predictor = Predictor(bundle, runtime=runtime)
        self.files = sample_files(paths, data_part(self.predictor.info.task).files)
        self.status = 0

    def predictions(
        self, top: int = 1, min_score: float | None = None, slices: int | None = None
    ) -> Iterator["Prediction"]:
        # Where the results scroll by, they are the progress.
        bar = (
            nullcontext(lambda: None)
            if output.is_terminal
            else progress("predicting", len(self.files))
        )
        with bar as advance:
            for result in self.predictor.stream(self.files, top, min_score, slices):
                advance()
                if isinstance(result, UserError):
                    console.print(f"error: {result}")
                    self.status = 1
                else:
                    yield result


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return as_text(escaped(value) if sys.stdout.isatty() else value)
