"""What this task adds to the `paddleline` command."""

import re
from base64 import b64decode
from pathlib import Path
from typing import Annotated

from typer import Option

from paddleline.cli.predict import BundlePath, RuntimeName
from paddleline.console import console, progress
from paddleline.errors import UserError
from paddleline.outputs import OutputFolder

MOST_IMAGES = 1_000_000


def generate(
    bundle: BundlePath,
    out: Annotated[Path, Option(help="The folder for the images.")],
    count: Annotated[int, Option(min=1, max=MOST_IMAGES, help="How many to make.")] = 16,
    class_name: Annotated[
        str | None, Option("--class", help="Their class. By default, each in turn.")
    ] = None,
    seed: Annotated[
        int, Option(min=0, max=10**12, help="The same seed gives the same images.")
    ] = 0,
    runtime: RuntimeName = None,
) -> None:
    """Make new images with a bundle for generation."""
    from paddleline.deploy.predictor import Predictor

    predictor = Predictor(bundle, runtime=runtime)
    if not predictor.part.takes_seeds:
        raise UserError(f"{bundle} is for {predictor.info.task}. Use `paddleline predict`.")
    predictor = predictor.to(class_name) if class_name else predictor
    folder = OutputFolder(out)
    first = seed * MOST_IMAGES  # so that two seeds share no image
    with progress("generating", count) as advance:
        for answer in predictor.one_each(b"%d" % own for own in range(first, first + count)):
            if isinstance(answer, UserError):
                raise answer
            prefix = re.sub(r"\W+", "_", answer["class"])[:50] + "-" if "class" in answer else ""
            folder.write(f"{prefix}{answer['seed']:06}.png", b64decode(answer["image"]))
            advance()
    console.print(f"In {out}: {count:,} images.")


PART = (generate,)
