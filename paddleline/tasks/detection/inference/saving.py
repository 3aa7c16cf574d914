"""Writes predictions as pictures, and in the formats that labelling tools import."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddleline.deploy.part import Answer
from paddleline.errors import UserError
from paddleline.spreadsheet import as_csv
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.vision.images.boxes import centres, sides
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import pixels_of
from paddleline.vision.images.prelabels import COCO_FILE, DRAWN, PrelabelFolder

CSV_HEADING = ["class", "score", "xmin", "ymin", "xmax", "ymax"]
CSV_FILE = "predictions.csv"
CLASSES_FILE = "labels/classes.txt"

Draw = Callable[[Pixels, Answer, DetectorInfo], Pixels]


def csv_rows(answer: Answer) -> list[list[object]]:
    rows: list[list[object]] = [[own["name"], own["score"], *own["box"]] for own in answer["boxes"]]
    return rows or [[""] * len(CSV_HEADING)]


class _Image(NamedTuple):
    width: int
    height: int
    objects: list[dict[str, Any]]


class Writer:
    def __init__(self, folder: PrelabelFolder, info: DetectorInfo, draw: Draw) -> None:
        self._draw = draw
        self._folder = folder
        self._info = info
        self._ids = {name: id_ for id_, name in enumerate(info.classes)}
        self._coco_file = folder.out.free_name(COCO_FILE)
        # By name, as COCO has them but without ids. Those of earlier runs stay, as their files do.
        self._images = _earlier_images(folder.out.path / self._coco_file)

    def yolo_points(self, found: Answer) -> np.ndarray:
        """The pairs of numbers on an object's line, in pixels."""
        box = np.array(found["box"])
        return np.stack([centres(box), sides(box)])

    def coco_shape(self, found: Answer) -> dict[str, Any]:
        x0, y0, x1, y1 = found["box"]
        width, height = round(x1 - x0, 2), round(y1 - y0, 2)
        return {"bbox": [x0, y0, width, height], "area": round(width * height, 2)}

    def add(self, prediction: Answer) -> None:
        file = Path(prediction["file"])
        pixels = pixels_of(file, self._info.preprocessing)
        height, width = pixels.shape[:2]
        lines = []
        objects = []
        for found in prediction["boxes"]:
            id_ = self._ids[found["name"]]
            shares = (self.yolo_points(found) / (width, height)).flat
            lines.append(" ".join([str(id_), *(f"{share:.6f}" for share in shares)]) + "\n")
            rest = {"iscrowd": 0, "score": found["score"]}
            objects.append({"category_id": id_ + 1} | self.coco_shape(found) | rest)
        self._images[self._folder.name(file)] = _Image(width, height, objects)
        picture = self._draw(pixels, prediction, self._info)
        self._folder.add(file, "".join(lines).encode(), picture)

    def close(self) -> None:
        images = []
        annotations: list[dict[str, Any]] = []
        rows = []
        for image_id, (name, (width, height, objects)) in enumerate(self._images.items(), 1):
            images.append({"id": image_id, "file_name": name, "width": width, "height": height})
            for own in objects:
                annotations.append(own | {"id": len(annotations) + 1, "image_id": image_id})
            rows += [[name, *row] for row in csv_rows({"boxes": list(map(self._found, objects))})]
        categories = [{"id": id_ + 1, "name": name} for name, id_ in self._ids.items()]
        coco = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        out = self._folder.out
        out.write(self._coco_file, json.dumps(coco).encode())
        table = out.write_beside(CSV_FILE, as_csv(["file", *CSV_HEADING], rows))
        self._folder.conclude(
            f"{DRAWN}/, and the objects as YOLO (labels/), {self._coco_file} and {table.name}"
        )

    def _found(self, annotation: dict[str, Any]) -> Answer:
        x, y, width, height = annotation["bbox"]
        box = [x, y, round(x + width, 2), round(y + height, 2)]
        name = self._info.classes[annotation["category_id"] - 1]
        return {"name": name, "score": annotation["score"], "box": box}


@contextmanager
def saving(
    path: Path, files: list[Path], info: DetectorInfo, writer_class: type[Writer], draw: Draw
) -> Iterator[Callable[..., None]]:
    folder = PrelabelFolder(path, files, "labels/{}.txt", f"{DRAWN}/{{}}.jpg")
    if any(path.glob("labels/*")) and not folder.out.has_written(CLASSES_FILE):
        raise UserError(f"{path} has labels of its own, which must not be mixed in. Name another.")
    folder.require_room(files, [COCO_FILE, CSV_FILE])
    folder.write_classes(CLASSES_FILE, info.classes)
    writer = writer_class(folder, info, draw)
    yield writer.add
    writer.close()


def _earlier_images(file: Path) -> dict[str, _Image]:
    if not file.exists():
        return {}
    coco = json.loads(file.read_bytes())
    images = {own["id"]: _Image(own["width"], own["height"], []) for own in coco["images"]}
    for annotation in coco["annotations"]:
        images[annotation["image_id"]].objects.append(annotation)
    return {own["file_name"]: images[own["id"]] for own in coco["images"]}
