import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from paddleline.console import console, output
from paddleline.data.filenames import is_litter, may_be_image
from paddleline.errors import UserError


def predict(
    bundle: Annotated[Path, Argument(help="A folder under results/export/.")],
    paths: Annotated[list[Path], Argument(help="Image files, and folders of them.")],
    top: Annotated[int, Option(min=1, help="Labels per image.")] = 5,
    as_json: Annotated[bool, Option("--json", help="Print one JSON line per image.")] = False,
) -> None:
    """Classify images. A bad file is reported, the rest go on, and the exit status is 1."""
    from paddleline.data.decode import ImageError
    from paddleline.deploy.predictor import Predictor

    predictor = Predictor(bundle)
    if not (files := list(_image_files(paths))):
        raise UserError(f"There are no images in {', '.join(map(str, paths))}.")
    failed = False
    for file in files:
        try:
            (prediction,) = predictor.predict(file, top)
        except ImageError as error:
            console.print(f"error: {error}")
            failed = True
            continue
        if as_json or "embedding" in prediction:
            print(json.dumps(prediction))
        else:
            labels = (f"{label['name']} {label['score']:.1%}" for label in prediction["labels"])
            output.print(f"{file}: {', '.join(labels)}")
    raise Exit(int(failed))


def _image_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            littered = any(map(is_litter, file.relative_to(path).parts))
            if file.is_file() and may_be_image(file.name) and not littered:
                yield file
