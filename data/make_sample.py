"""Rebuilds fashion-mnist.tar.gz from Debian's `dataset-fashion-mnist` package."""

import gzip
import io
import tarfile
from pathlib import Path

import numpy as np
from PIL import Image

PACKAGE = Path("/usr/share/datasets/fashion-mnist")
CLASSES = "t-shirt trouser pullover dress coat sandal shirt sneaker bag ankle-boot".split()
# The original set, and which of each class's images to take from it.
SPLITS = {"train": ("train", 0, 600), "val": ("train", 600, 700), "test": ("t10k", 0, 100)}


def read_idx(name: str, header: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress((PACKAGE / name).read_bytes()), np.uint8, offset=header)


def main() -> None:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for split, (original, start, stop) in SPLITS.items():
            images = read_idx(f"{original}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
            labels = read_idx(f"{original}-labels-idx1-ubyte.gz", 8)
            for label, name in enumerate(CLASSES):
                for row in np.flatnonzero(labels == label)[start:stop]:
                    png = io.BytesIO()
                    Image.fromarray(images[row]).save(png, "PNG", optimize=True)
                    member = tarfile.TarInfo(f"fashion-mnist/{split}/{name}/{row:05}.png")
                    member.size = png.tell()
                    tar.addfile(member, io.BytesIO(png.getvalue()))
    target = Path(__file__).with_name("fashion-mnist.tar.gz")
    target.write_bytes(gzip.compress(archive.getvalue(), mtime=0))


if __name__ == "__main__":
    main()
