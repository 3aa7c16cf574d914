"""Writes each image's mask, and an overlay to look at."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from paddleline.console import console
from paddleline.deploy.part import Answer
from paddleline.errors import UserError
from paddleline.vision.drawing import class_colour, tinted, with_legend
from paddleline.vision.images.decode import MAX_PIXELS
from paddleline.vision.images.masks import from_png
from paddleline.vision.images.pictures import pixels_of
from paddleline.vision.inference import OutFolder

OVERLAYS = "overlays"
OVERLAY_SIDE = 2048


@contextmanager
def saving(folder: Path, files: list[Path], classes: list[str]) -> Iterator[Callable[..., None]]:
    out = OutFolder(folder, files)
    is_new = not (folder / OVERLAYS).exists()
    for file in files:
        mask = folder / out.name(file).with_suffix(".png")
        if mask.exists() and (is_new or mask.samefile(file)):
            raise UserError(f"{mask} is not a prediction, and would be lost. Name another --out.")

    def add(prediction: Answer) -> None:
        name = out.name(Path(prediction["file"]))
        png = base64.b64decode(prediction["mask"])
        pixels = pixels_of(prediction["file"], MAX_PIXELS)
        clear = classes.index("background") if "background" in classes else None
        picture = tinted(pixels, from_png(png), OVERLAY_SIDE, clear)
        shown = [
            id_ for id_, own in enumerate(classes) if prediction["areas"][own] and id_ != clear
        ]
        picture = with_legend(picture, [(classes[id_], class_colour(id_)) for id_ in shown])
        Image.fromarray(picture).save(out.place(OVERLAYS, name.with_suffix(".jpg")), quality=90)
        out.place(name.with_suffix(".png")).write_bytes(png)

    with out.writing():
        yield add
        out.write_names("classes.txt", classes)
    console.print(f"In {folder}: a PNG of class ids for each image, classes.txt and {OVERLAYS}/.")
