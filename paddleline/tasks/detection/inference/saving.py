"""Writes predictions as pictures, and in the formats that labelling tools import."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from paddleline.console import console
from paddleline.deploy.part import Answer
from paddleline.errors import UserError
from paddleline.spreadsheet import write_csv
from paddleline.vision.drawing import Mark, class_colour, marked
from paddleline.vision.images.decode import MAX_PIXELS
from paddleline.vision.images.pictures import pixels_of

CSV_HEADING = ["class", "score", "xmin", "ymin", "xmax", "ymax"]
COCO_FILE = "predictions.json"


def csv_rows(answer: Answer) -> list[list[object]]:
    rows: list[list[object]] = [[own["name"], own["score"], *own["box"]] for own in answer["boxes"]]
    return rows or [[""] * len(CSV_HEADING)]


@contextmanager
def saving(folder: Path, files: list[Path], classes: list[str]) -> Iterator[Callable[..., None]]:
    writer = _Writer(folder, files, classes)
    try:
        yield writer.add
        writer.close()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}. Name another with --out.") from None
    console.print(f"In {folder}: drawn/, and the boxes as COCO, YOLO (labels/) and CSV.")


class _Writer:
    def __init__(self, folder: Path, files: list[Path], classes: list[str]) -> None:
        self._folder = folder
        self._ids = {name: id_ for id_, name in enumerate(classes)}
        self._root = Path(os.path.commonpath([os.path.abspath(file.parent) for file in files]))
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []
        self._rows: list[list[object]] = []
        if (folder / "labels").exists() and not (folder / "drawn").exists():
            raise UserError(f"{folder} has labels of its own, which would be lost. Name another.")
        if (folder / "drawn").resolve() in {p for file in files for p in file.resolve().parents}:
            raise UserError(f"{folder} holds the images themselves. Name another with --out.")
        by_stem: dict[Path, Path] = {}
        for file in map(self._name, files):
            twin = by_stem.setdefault(file.with_suffix(""), file)
            if twin != file:
                raise UserError(f"{twin} and {file} would share one label file. Rename one.")

    def add(self, prediction: Answer) -> None:
        name = self._name(Path(prediction["file"]))
        pixels = pixels_of(prediction["file"], MAX_PIXELS)
        height, width = pixels.shape[:2]
        image_id = len(self._images) + 1
        size = {"width": width, "height": height}
        self._images.append({"id": image_id, "file_name": name.as_posix(), **size})
        self._rows += [[name.as_posix(), *row] for row in csv_rows(prediction)]
        marks = []
        lines = []
        for found in prediction["boxes"]:
            id_, (x0, y0, x1, y1) = self._ids[found["name"]], found["box"]
            marks.append(
                Mark(found["box"], f"{found['name']} {found['score']:.0%}", class_colour(id_))
            )
            shares = (
                (x0 + x1) / 2 / width,
                (y0 + y1) / 2 / height,
                (x1 - x0) / width,
                (y1 - y0) / height,
            )
            lines.append(" ".join([str(id_), *(f"{share:.6f}" for share in shares)]) + "\n")
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": image_id,
                    "category_id": id_ + 1,
                    "bbox": [x0, y0, round(x1 - x0, 2), round(y1 - y0, 2)],
                    "area": round((x1 - x0) * (y1 - y0), 2),
                    "iscrowd": 0,
                    "score": found["score"],
                }
            )
        self._place("labels", name.with_suffix(".txt")).write_text("".join(lines))
        picture = Image.fromarray(marked(pixels, marks))
        picture.save(self._place("drawn", name.with_suffix(".jpg")), quality=90)

    def close(self) -> None:
        categories = [{"id": id_ + 1, "name": name} for name, id_ in self._ids.items()]
        coco = {"images": self._images, "annotations": self._annotations, "categories": categories}
        self._place(COCO_FILE).write_text(json.dumps({"info": {}, **coco}))
        names = "".join(" ".join(name.split()) + "\n" for name in self._ids)
        self._place("labels", "classes.txt").write_text(names, encoding="utf-8")
        write_csv(self._place("predictions.csv"), ["file", *CSV_HEADING], self._rows)

    def _name(self, file: Path) -> Path:
        return Path(os.path.abspath(file)).relative_to(self._root)

    def _place(self, *parts: str | Path) -> Path:
        path = self._folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
