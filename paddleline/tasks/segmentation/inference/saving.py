"""Writes each image's mask, and an overlay to look at."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from paddleline.deploy.part import Answer
from paddleline.tasks.segmentation.data.part import SegmenterInfo
from paddleline.vision.drawing import class_colour, tinted, with_legend
from paddleline.vision.images.masks import from_png
from paddleline.vision.images.pictures import pixels_of
from paddleline.vision.images.prelabels import OVERLAYS, PrelabelFolder

OVERLAY_SIDE = 2048


@contextmanager
def saving(path: Path, files: list[Path], info: SegmenterInfo) -> Iterator[Callable[..., None]]:
    classes = info.classes
    folder = PrelabelFolder(path, files, "{}.png", f"{OVERLAYS}/{{}}.jpg")
    for mask in map(folder.label_of, files):
        if not folder.out.has_written(mask):
            folder.out.require_free(mask)
    folder.require_room(files)
    folder.write_classes("classes.txt", classes)

    def add(prediction: Answer) -> None:
        png = base64.b64decode(prediction["mask"])
        pixels = pixels_of(prediction["file"], info.preprocessing)
        clear = classes.index("background") if "background" in classes else None
        picture = tinted(pixels, from_png(png), OVERLAY_SIDE, clear)
        shown = [
            id_ for id_, own in enumerate(classes) if prediction["areas"][own] and id_ != clear
        ]
        picture = with_legend(picture, [(classes[id_], class_colour(id_)) for id_ in shown])
        folder.add(Path(prediction["file"]), png, picture)

    yield add
    folder.conclude(f"a PNG of class ids for each image, classes.txt and {OVERLAYS}/")
