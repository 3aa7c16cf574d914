"""Small images of coloured rectangles, on which `doctor --gpu` tries the tasks."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

CLASSES = ("red", "green", "blue")
SIDE = 64
COUNTS = {"train": 24, "val": 9, "test": 3}
SETTINGS = {
    "preprocess.size": SIDE,
    "train.model": "mobilenetv3_small_100",
    "train.pretrained": False,
}


class Scene(NamedTuple):
    split: str
    name: str
    pixels: np.ndarray
    class_id: int  # of all its rectangles
    boxes: np.ndarray

    def save(self, folder: Path, pixels: np.ndarray | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(self.pixels if pixels is None else pixels).save(folder / f"{self.name}.png")


def scenes() -> Iterator[Scene]:
    random = np.random.default_rng(0)
    for split, count in COUNTS.items():
        for number in range(count):
            coarse = Image.fromarray(random.integers(150, size=(4, 4, 3), dtype=np.uint8))
            pixels = np.array(coarse.resize((SIDE, SIDE)))
            class_id = number % len(CLASSES)
            corners = random.integers(SIDE // 2, size=(random.integers(1, 5), 2))
            boxes = np.hstack([corners, corners + random.integers(10, SIDE // 2, corners.shape)])
            for left, top, right, bottom in boxes:
                pixels[top:bottom, left:right, class_id] = 255
            yield Scene(split, f"{split}{number}", pixels, class_id, boxes)


def write_yolo(folder: Path, as_outlines: bool) -> None:
    for scene in scenes():
        scene.save(folder / "images" / scene.split)
        lines = []
        for x0, y0, x1, y1 in scene.boxes / SIDE:
            outline = x0, y0, x1, y0, x1, y1, x0, y1
            numbers = outline if as_outlines else ((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0)
            lines.append(" ".join(map(str, [scene.class_id, *numbers])))
        file = folder / "labels" / scene.split / f"{scene.name}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(lines))
    (folder / "data.yaml").write_text(f"names: [{', '.join(CLASSES)}]")
