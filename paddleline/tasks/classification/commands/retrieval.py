"""The commands that build a gallery with a retrieval bundle, and search it."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from paddleline.cli.predict import AsJson, BundlePath, PredictionRun, RuntimeName, SamplePaths
from paddleline.console import console, output


def index(
    bundle: BundlePath,
    paths: SamplePaths,
    out: Annotated[Path, Option(help="The gallery file to write.")] = Path("gallery.npz"),
    runtime: RuntimeName = None,
) -> None:
    """Embed images with a retrieval bundle, for `search`."""
    from paddleline.tasks.classification.commands.gallery import Gallery

    run = PredictionRun(bundle, paths, runtime)
    gallery = Gallery.build(run.predictor, run.predictions())
    gallery.save(out)
    console.print(f"{out} holds {len(gallery.files):,} images.")
    raise Exit(run.status)


def search(
    bundle: BundlePath,
    gallery: Annotated[Path, Argument(help="A file that `index` wrote.")],
    paths: SamplePaths,
    top: Annotated[int, Option(min=1, help="Matches per image.")] = 5,
    as_json: AsJson = False,
    runtime: RuntimeName = None,
) -> None:
    """Find each image's nearest in a gallery."""
    from paddleline.tasks.classification.commands.gallery import Gallery

    run = PredictionRun(bundle, paths, runtime)
    known = Gallery.load(gallery, run.predictor)
    for query in run.predictions():
        matches = known.search(query, top)
        if as_json:
            print(json.dumps({"file": query["file"], "matches": matches}))
        else:
            lines = [f"  {match['score']:.3f}  {match['file']}" for match in matches]
            output.print(query["file"], *lines, sep="\n")
    raise Exit(run.status)
