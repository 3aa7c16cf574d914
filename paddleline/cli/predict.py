"""The commands that run a bundle on image files."""

import csv
import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from paddleline.console import console, output, progress
from paddleline.errors import UserError
from paddleline.spreadsheet import as_text
from paddleline.terminal import escaped

if TYPE_CHECKING:
    from paddleline.deploy.predictor import Prediction

BundlePath = Annotated[Path, Argument(help="A folder under results/export/.")]
Images = Annotated[list[Path], Argument(help="Image files, and folders of them.")]
RuntimeName = Annotated[str, Option(help="See docs/deployment.md.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON line per image.")]


def predict(
    bundle: BundlePath,
    paths: Images,
    top: Annotated[int, Option(min=1, help="Labels per image.")] = 5,
    as_json: AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print one CSV row per label.")] = False,
    runtime: RuntimeName = "onnxruntime",
) -> None:
    """Classify images. A bad file is reported, the rest go on, and the exit status is 1."""
    if as_json and as_csv:
        raise UserError("Choose one of --json and --csv.")
    run = _Run(bundle, paths, runtime)
    is_embedding = run.predictor.info.embedding is not None
    rows, width = csv.writer(sys.stdout), max(len(str(file)) for file in run.files)
    if as_csv:
        rows.writerow(
            ["file", "embedding"] if is_embedding else ["file", "rank", "label", "score", "unsure"]
        )
    for prediction in run.predictions(top):
        if as_csv:
            rows.writerows(_csv_rows(prediction))
        elif as_json or is_embedding:
            print(json.dumps(prediction))
        else:
            labels = [f"{label['name']} {label['score']:.1%}" for label in prediction["labels"]]
            doubt = "(unsure) " * prediction.get("unsure", False)
            output.print(f"{prediction['file']:{width}}  {doubt}{', '.join(labels) or '(none)'}")
    raise Exit(run.status)


def index(
    bundle: BundlePath,
    paths: Images,
    out: Annotated[Path, Option(help="The gallery file to write.")] = Path("gallery.npz"),
    runtime: RuntimeName = "onnxruntime",
) -> None:
    """Embed images with a retrieval bundle, for `search`."""
    from paddleline.deploy.gallery import Gallery

    run = _Run(bundle, paths, runtime)
    (gallery := Gallery.build(run.predictor, run.predictions())).save(out)
    console.print(f"{out} holds {len(gallery.files):,} images.")
    raise Exit(run.status)


def search(
    bundle: BundlePath,
    gallery: Annotated[Path, Argument(help="A file that `index` wrote.")],
    paths: Images,
    top: Annotated[int, Option(min=1, help="Matches per image.")] = 5,
    as_json: AsJson = False,
    runtime: RuntimeName = "onnxruntime",
) -> None:
    """Find each image's nearest in a gallery."""
    from paddleline.deploy.gallery import Gallery

    run = _Run(bundle, paths, runtime)
    known = Gallery.load(gallery, run.predictor)
    for query in run.predictions():
        matches = known.search(query, top)
        if as_json:
            print(json.dumps({"file": query["file"], "matches": matches}))
        else:
            output.print(
                query["file"], *(f"  {m['score']:.3f}  {m['file']}" for m in matches), sep="\n"
            )
    raise Exit(run.status)


class _Run:
    def __init__(self, bundle: Path, paths: list[Path], runtime: str) -> None:
        from paddleline.deploy.pictures import image_files
        from paddleline.deploy.predictor import Predictor

        self.predictor = Predictor(bundle, runtime=runtime)
        self.files, self.status = image_files(paths), 0

    def predictions(self, top: int = 1) -> Iterator["Prediction"]:
        # Where the results scroll by, they are the progress.
        bar = (
            nullcontext(lambda: None)
            if output.is_terminal
            else progress("predicting", len(self.files))
        )
        with bar as advance:
            for result in self.predictor.stream(self.files, top):
                advance()
                if isinstance(result, UserError):
                    console.print(f"error: {result}")
                    self.status = 1
                else:
                    yield result


def _csv_rows(prediction: "Prediction") -> list[list[object]]:
    file, unsure = _cell(prediction["file"] or ""), prediction.get("unsure", "")
    if "embedding" in prediction:
        return [[file, json.dumps(prediction["embedding"])]]
    ranked = enumerate(prediction["labels"], 1)
    rows: list[list[object]] = [[file, n, _cell(x["name"]), x["score"], unsure] for n, x in ranked]
    return rows or [[file, "", "", "", unsure]]


def _cell(text: str) -> str:
    return as_text(escaped(text) if sys.stdout.isatty() else text)
