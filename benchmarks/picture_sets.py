"""Data for the tasks that make images, derived from public sets or drawn."""

import gzip
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.bench import SCRATCH, dataset, emptied

NOISE = 25
TEST_EVERY = 30  # which is one photo of each class
ATTRIBUTES = ("Frame", "Round", "Warm")
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def picture_set(name: str) -> Path:
    if name not in _WRITERS:
        return dataset(name)
    folder = SCRATCH / "data" / name
    if not folder.exists():
        draft = emptied(f"drafting-{name}")
        _WRITERS[name](draft)
        folder.parent.mkdir(exist_ok=True)
        draft.rename(folder)
    return folder


def fashion(split: str) -> tuple[np.ndarray, np.ndarray]:
    def read(kind: str, offset: int) -> np.ndarray:
        file = FASHION / f"{split.replace('test', 't10k')}-{kind}-ubyte.gz"
        return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=offset)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


def figure(number: int, side: int = 64) -> tuple[Image.Image, np.ndarray]:
    """A shape on a plain ground, and which of the attributes it has."""
    random = np.random.default_rng(number)
    has_frame, is_round, is_warm = has = random.random(3) < 0.5
    ground = random.integers(20, 70, 3) + np.array([120, 40, 0] if is_warm else [0, 40, 120])
    image = Image.new("RGB", (side, side), tuple(ground))
    draw = ImageDraw.Draw(image)
    centre, reach = random.uniform(0.42, 0.58, 2) * side, random.uniform(0.2, 0.28) * side
    outline = draw.ellipse if is_round else draw.rectangle
    outline((*(centre - reach), *(centre + reach)), fill=tuple(random.integers(190, 256, 3)))
    if has_frame:
        draw.rectangle((0, 0, side - 1, side - 1), outline=(0, 0, 0), width=side // 16)
    return image, has


def _save(image: Image.Image, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, compress_level=1)


def _pairs(degraded: Callable[[Image.Image, int], Image.Image]) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        for number, file in enumerate(sorted(dataset("caltech30").glob("*/*.jpg"))):
            photo = Image.open(file).convert("RGB")
            photo = photo.crop((0, 0, photo.width // 2 * 2, photo.height // 2 * 2))
            split = folder / ("train" if number % TEST_EVERY else "test")
            _save(degraded(photo, number), split / f"input/{number}.png")
            _save(photo, split / f"target/{number}.png")

    return write


def _noisy(photo: Image.Image, seed: int) -> Image.Image:
    pixels = np.random.default_rng(seed).normal(np.asarray(photo), NOISE)
    return Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8))


def _halved(photo: Image.Image, _: int) -> Image.Image:
    return photo.resize((photo.width // 2, photo.height // 2), Image.Resampling.BICUBIC)


def _photos_and_sketches(folder: Path) -> None:
    for split in ("train", "test"):
        for letter, domain in (("A", "photo"), ("B", "sketch")):
            shutil.copytree(dataset("pacs64") / split / domain, folder / f"{split}{letter}")


def _figures(folder: Path) -> None:
    rows = [",".join(["image", *ATTRIBUTES])]
    for number in range(2000):
        image, has = figure(number)
        _save(image, folder / f"images/{number}.png")
        rows.append(",".join([f"{number}.png", *map(str, has.astype(int))]))
    (folder / "attributes.csv").write_text("\n".join(rows))


def _fashion(folder: Path) -> None:
    for split in ("train", "test"):
        for number, (pixels, label) in enumerate(zip(*fashion(split), strict=True)):
            _save(Image.fromarray(pixels), folder / f"{split}/{label}/{number}.png")


_WRITERS = {
    "noise": _pairs(_noisy),
    "twice": _pairs(_halved),
    "photo-sketch": _photos_and_sketches,
    "figures": _figures,
    "fashion": _fashion,
}
