"""Runs a bundle on files."""

import csv
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from paddleline.cli.files import sample_files
from paddleline.console import console, output, progress
from paddleline.errors import UserError
from paddleline.spreadsheet import as_text
from paddleline.terminal import escaped

if TYPE_CHECKING:
    from paddleline.deploy.predictor import Prediction

SHOWN_CHARACTERS = 40  # of a text

BundlePath = Annotated[
    Path, Argument(help="results/recommended, or a folder under results/export/.")
]
SamplePaths = Annotated[list[Path], Argument(help="Files, and folders of them.")]
RuntimeName = Annotated[str, Option(help="See docs/deployment.md.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON line per file.")]


def predict(
    bundle: BundlePath,
    paths: Annotated[
        list[Path] | None,
        Argument(help="Files, and folders of them. A file of texts has one on each line."),
    ] = None,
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
    text: Annotated[
        list[str] | None, Option(help="A text, in place of a file; may repeat.")
    ] = None,
) -> None:
    """Run a bundle. A bad file is reported, the rest go on, and the exit status is 1."""
    if as_json and as_csv:
        raise UserError("Choose one of --json and --csv.")
    run = PredictionRun(bundle, paths or [], runtime, text or [])
    part = run.predictor.part
    writer = csv.writer(sys.stdout)
    width = max(len(_shown_name(part.origin(sample))) for sample in run.samples)
    info = run.predictor.info
    with part.saving(out, run.files, info) if out else nullcontext(lambda _: None) as save:
        if as_csv:
            writer.writerow(["text" if part.takes_text else "file", *part.csv_heading(info)])
        for prediction in run.predictions(top, min_score, slices):
            save(prediction)
            file = prediction.get("text") or prediction["file"]
            line = None if as_json or as_csv else part.as_line(prediction)
            if as_csv:
                writer.writerows(map(_cell, [file, *row]) for row in part.csv_rows(prediction))
            elif line is None:
                print(json.dumps(prediction))
            else:
                output.print(f"{_shown_name(prediction):{width}}  {line}")
    raise Exit(run.status)


class PredictionRun:
    def __init__(
        self, bundle: Path, paths: list[Path], runtime: str, texts: Sequence[str] = ()
    ) -> None:
        from paddleline.data.cache import data_part
        from paddleline.deploy.predictor import Predictor

        self.predictor = Predictor(bundle, runtime=runtime)
        part, task = self.predictor.part, self.predictor.info.task
        if texts and not part.takes_text:
            raise UserError(f"--text does not apply to a model for {task}. Name its files.")
        self.files = sample_files(paths, data_part(task).files) if paths else []
        self.samples: list[Any] = list(texts)
        named = set(paths)
        for file in self.files:
            self.samples += part.samples_in(file) if file in named else [file]
        if not self.samples:
            wanted = "a file that has text, or use --text" if part.takes_text else "a file"
            raise UserError(f"There is nothing to predict. Name {wanted}.")
        self.status = 0

    def predictions(
        self, top: int = 1, min_score: float | None = None, slices: int | None = None
    ) -> Iterator["Prediction"]:
        # Where the results scroll by, they are the progress.
        bar = (
            nullcontext(lambda: None)
            if output.is_terminal
            else progress("predicting", len(self.samples))
        )
        with bar as advance:
            for result in self.predictor.stream(self.samples, top, min_score, slices):
                advance()
                if isinstance(result, UserError):
                    console.print(f"error: {result}")
                    self.status = 1
                else:
                    yield result


def _shown_name(origin: dict[str, Any]) -> str:
    text = " ".join(origin.get("text", "").split())
    if len(text) > SHOWN_CHARACTERS:
        return text[: SHOWN_CHARACTERS - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return text or str(origin["file"])


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return as_text(escaped(value) if sys.stdout.isatty() else value)
