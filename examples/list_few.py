"""`list_few.py FILE` writes a label file for the sample, with 50 training images of each class."""

import csv
import sys
import tarfile
from collections import Counter
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "data" / "fashion-mnist.tar.gz"
PER_CLASS = 50


def main(out: Path) -> None:
    seen = Counter()
    with tarfile.open(SAMPLE) as archive, out.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "label", "split"])
        for name in (name for name in archive.getnames() if name.endswith(".png")):
            split, label, _ = name.split("/")[-3:]
            seen[split, label] += 1
            if split != "train" or seen[split, label] <= PER_CLASS:
                rows.writerow([name, label, split])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
