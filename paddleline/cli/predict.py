"""Runs a bundle on files."""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from paddleline.console import console, output, progress
from paddleline.errors import UserError
from paddleline.sources.walking import sample_files

if TYPE_CHECKING:
    from paddleline.deploy.predictor import Prediction
    from paddleline.deploy.tables import TableRow

BundlePath = Annotated[
    Path, Argument(help="results/recommended, or a folder under results/export/.")
]
SamplePaths = Annotated[list[Path], Argument(help="Files, and folders of them.")]
RuntimeName = Annotated[
    str | None, Option(help="By default, the bundle's own. See docs/deployment.md.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON line per file.")]


def predict(
    bundle: BundlePath,
    paths: Annotated[
        list[str] | None,
        Argument(
            help="Files, folders of them, or a table. A plain file has a text on each line. "
            "Boxes, masks: also a video, a stream's address or a camera."
        ),
    ] = None,
    top: Annotated[int, Option(min=1, help="Labels per file.")] = 5,
    as_json: AsJson = False,
    as_csv: Annotated[
        bool, Option("--csv", help="Print a CSV row per label, or per row of a table.")
    ] = False,
    runtime: RuntimeName = None,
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
        Path | None,
        Option(help="A folder for images, for boxes and masks, or for why a class won."),
    ] = None,
    to: Annotated[
        str | None, Option(help="Images to images: a domain, or attributes as in smiling,no-hat.")
    ] = None,
    text: Annotated[
        list[str] | None, Option(help="A text, in place of a file; may repeat.")
    ] = None,
    column: Annotated[
        str | None, Option(help="Of a table: the one with the samples. A pair's two are a,b.")
    ] = None,
) -> None:
    """Run a bundle. A bad file is reported, the rest go on, and the exit status is 1."""
    if as_json and as_csv:
        raise UserError("Choose one of --json and --csv.")
    from paddleline.cli.answers import CsvPrinter, JsonPrinter, LinePrinter, TablePrinter
    from paddleline.deploy.tables import TableRow

    run = PredictionRun(bundle, paths or [], runtime, text or [], column, can_watch=True)
    if to:
        run.predictor = run.predictor.to(to)
    kind = JsonPrinter if as_json else LinePrinter
    in_csv = TablePrinter if run.rows else CsvPrinter
    predictor = run.predictor
    if run.footage and run.rows and as_csv:
        raise UserError("With --csv, name a table or videos, not both.")
    part, info = predictor.part, predictor.info
    saving = part.writing(out, run.files, info, predictor.run) if out and run.samples else None
    with (in_csv if as_csv else kind)(predictor, run.samples + run.footage) as printer:
        with saving or nullcontext() as save:
            for sample, result in run.results(top, min_score, slices):
                if save and not isinstance(result, UserError):
                    save(sample.sample if isinstance(sample, TableRow) else sample, result)
                printer.add(sample, result)
        for source in run.footage:
            with closing(run.watched(source, min_score, slices, out)) as results:
                for result in results:
                    printer.add(source, result)
                    sys.stdout.flush()  # a pipe must not hold back a camera's answers
    if part.makes_images and not (out or as_json):
        console.print("To save the images, add --out DIR.")
    raise Exit(run.status)


class PredictionRun:
    def __init__(
        self,
        bundle: Path,
        paths: Sequence[str | Path],
        runtime: str | None,
        texts: Sequence[str] = (),
        column: str | None = None,
        can_watch: bool = False,
    ) -> None:
        from paddleline.data.cache import data_part
        from paddleline.deploy.tables import TablePredictor

        self.predictor = TablePredictor(bundle, runtime=runtime)
        part, task = self.predictor.part, self.predictor.info.task
        if part.takes_seeds:
            raise UserError(f"{bundle} makes images from nothing. Use `paddleline generate`.")
        if texts and not part.takes_text:
            raise UserError(f"--text does not apply to a model for {task}. Name its files.")
        # A path would turn the two slashes of an address into one.
        self.footage: list[Any] = list(filter(part.is_footage, paths)) if can_watch else []
        others = [Path(own) for own in paths if own not in self.footage]
        found = sample_files(others, data_part(task).files) if others else []
        named = set(others)
        kept = named.union(part.samples_among(found))
        self.samples: list[Any] = list(texts)
        self.rows: list[TableRow] = []
        self.files: list[Path] = []
        for file in filter(kept.__contains__, found):
            if file in named and self.predictor.is_table(file):
                rows = self.predictor.rows_of(file, column)
                self.rows += rows
                self.samples += rows
                self.files += [row.sample for row in rows if isinstance(row.sample, Path)]
            elif can_watch and part.is_footage(file):
                self.footage.append(file)
            else:
                self.samples += part.samples_in(file) if file in named else [file]
                self.files.append(file)
        if not self.samples and not self.footage:
            wanted = "a file that has text, or use --text" if part.takes_text else "a file"
            raise UserError(f"There is nothing to predict. Name {wanted}.")
        self.status = 0

    def predictions(self) -> Iterator["Prediction"]:
        """Of the samples that can be used."""
        return (result for _, result in self.results() if not isinstance(result, UserError))

    def results(
        self, top: int = 1, min_score: float | None = None, slices: int | None = None
    ) -> Iterator[tuple[Any, "Prediction | UserError"]]:
        """Each sample with its prediction or its error, which is reported."""
        # Where the results scroll by, they are the progress.
        bar = (
            nullcontext(lambda: None)
            if output.is_terminal
            else progress("predicting", len(self.samples))
        )
        results = self.predictor.one_each(self.samples, top, min_score, slices)
        with bar as advance:
            for sample, result in zip(self.samples, results, strict=True):
                advance()
                yield sample, self._reported(result)

    def watched(
        self, source: str | Path, min_score: float | None, slices: int | None, out: Path | None
    ) -> Generator["Prediction | UserError", None, None]:
        for result in self.predictor.watch(source, min_score, slices, out):
            yield self._reported(result)

    def _reported(self, result: "Prediction | UserError") -> "Prediction | UserError":
        if isinstance(result, UserError):
            console.print(f"error: {result}")
            self.status = 1
        return result
