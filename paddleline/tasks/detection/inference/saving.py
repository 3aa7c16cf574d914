"""Writes predictions as pictures, and in the formats that labelling tools import."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from paddleline.console import console
from paddleline.deploy.part import Answer
from paddleline.errors import UserError
from paddleline.spreadsheet import write_csv
from paddleline.vision.drawing import Mark, class_colour, marked
from paddleline.vision.images.boxes import centres, sides
from paddleline.vision.images.decode import MAX_PIXELS, Pixels
from paddleline.vision.images.pictures import pixels_of
from paddleline.vision.inference import OutFolder

CSV_HEADING = ["class", "score", "xmin", "ymin", "xmax", "ymax"]
COCO_FILE = "predictions.json"


def csv_rows(answer: Answer) -> list[list[object]]:
    rows: list[list[object]] = [[own["name"], own["score"], *own["box"]] for own in answer["boxes"]]
    return rows or [[""] * len(CSV_HEADING)]


class Writer:
    def __init__(self, out: OutFolder, classes: list[str]) -> None:
        self._out = out
        self._ids = {name: id_ for id_, name in enumerate(classes)}
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []
        self._rows: list[list[object]] = []

    def yolo_points(self, found: Answer) -> np.ndarray:
        """The pairs of numbers on an object's line, in pixels."""
        box = np.array(found["box"])
        return np.stack([centres(box), sides(box)])

    def coco_shape(self, found: Answer) -> dict[str, Any]:
        x0, y0, x1, y1 = found["box"]
        width, height = round(x1 - x0, 2), round(y1 - y0, 2)
        return {"bbox": [x0, y0, width, height], "area": round(width * height, 2)}

    def picture(self, pixels: Pixels, objects: list[Answer]) -> Pixels:
        """What the boxes are drawn on."""
        return pixels

    def add(self, prediction: Answer) -> None:
        name = self._out.name(Path(prediction["file"]))
        pixels = pixels_of(prediction["file"], MAX_PIXELS)
        height, width = pixels.shape[:2]
        image_id = len(self._images) + 1
        size = {"width": width, "height": height}
        self._images.append({"id": image_id, "file_name": name.as_posix(), **size})
        self._rows += [[name.as_posix(), *row] for row in csv_rows(prediction)]
        marks = []
        lines = []
        for found in prediction["boxes"]:
            id_ = self._ids[found["name"]]
            caption = f"{found['name']} {found['score']:.0%}"
            marks.append(Mark(found["box"], caption, class_colour(id_)))
            shares = (self.yolo_points(found) / (width, height)).flat
            lines.append(" ".join([str(id_), *(f"{share:.6f}" for share in shares)]) + "\n")
            ids = {"id": len(self._annotations) + 1, "image_id": image_id, "category_id": id_ + 1}
            rest = {"iscrowd": 0, "score": found["score"]}
            self._annotations.append(ids | self.coco_shape(found) | rest)
        self._out.place("labels", name.with_suffix(".txt")).write_text("".join(lines))
        picture = Image.fromarray(marked(self.picture(pixels, prediction["boxes"]), marks))
        picture.save(self._out.place("drawn", name.with_suffix(".jpg")), quality=90)

    def close(self) -> None:
        categories = [{"id": id_ + 1, "name": name} for name, id_ in self._ids.items()]
        coco = {"images": self._images, "annotations": self._annotations, "categories": categories}
        self._out.place(COCO_FILE).write_text(json.dumps({"info": {}, **coco}))
        self._out.write_names("labels/classes.txt", self._ids)
        write_csv(self._out.place("predictions.csv"), ["file", *CSV_HEADING], self._rows)


@contextmanager
def saving(
    folder: Path, files: list[Path], classes: list[str], writer_class: type[Writer]
) -> Iterator[Callable[..., None]]:
    if (folder / "labels").exists() and not (folder / "drawn").exists():
        raise UserError(f"{folder} has labels of its own, which would be lost. Name another.")
    if (folder / "drawn").resolve() in {p for file in files for p in file.resolve().parents}:
        raise UserError(f"{folder} holds the images themselves. Name another with --out.")
    out = OutFolder(folder, files)
    writer = writer_class(out, classes)
    with out.writing():
        yield writer.add
        writer.close()
    console.print(f"In {folder}: drawn/, and the objects as COCO, YOLO (labels/) and CSV.")
