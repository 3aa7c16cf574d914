"""`make_collages.py FOLDER` writes a multi-label data set: sample images, two by two."""

import csv
import sys
import tarfile
from collections import defaultdict
from pathlib import Path
from random import Random

from PIL import Image

SAMPLE = Path(__file__).parents[1] / "data" / "fashion-mnist.tar.gz"
COUNTS = {"train": 2000, "val": 400, "test": 400}
SIDE = 28


def read_sample() -> dict[str, list[tuple[str, Image.Image]]]:
    by_split = defaultdict(list)
    with tarfile.open(SAMPLE) as archive:
        for member in archive:
            if member.name.endswith(".png"):
                split, label, _ = member.name.split("/")[-3:]
                by_split[split].append((label, Image.open(archive.extractfile(member)).copy()))
    return by_split


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    random = Random(0)
    sample = read_sample()
    rows = [("path", "labels", "split")]
    for split, count in COUNTS.items():
        for number in range(count):
            collage = Image.new("L", (2 * SIDE,) * 2)
            items = random.sample(sample[split], 3)
            for place, (_, item) in zip(random.sample(range(4), 3), items, strict=True):
                collage.paste(item, (place % 2 * SIDE, place // 2 * SIDE))
            name = f"{split}-{number}.png"
            collage.save(folder / name)
            rows.append((name, "|".join(sorted({label for label, _ in items})), split))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
