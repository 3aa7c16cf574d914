"""Each model's cost, counted ahead because building them all takes minutes.

Run as a module, it counts again. A slow test checks the file.
"""

import csv
from pathlib import Path

from paddleline.vision.backbones.catalog import CATALOG

_FILE = Path(__file__).with_suffix(".csv")


def stored_figures() -> dict[str, dict[str, int]]:
    with _FILE.open(newline="") as file:
        return {
            row.pop("name"): {k: int(v) for k, v in row.items()} for row in csv.DictReader(file)
        }


def count_figures(name: str) -> dict[str, int]:
    """For 1,000 classes, at the size that the model is published at."""
    from paddleline.models.cost import count_params, macs_by_weight
    from paddleline.tasks.classification.data.part import ImageClassifierInfo
    from paddleline.tasks.classification.model.classifier import Classifier
    from paddleline.vision.images.params import Preprocessing

    rules = Preprocessing(size=CATALOG[name].size)
    classes = list(map(str, range(1000)))
    info = ImageClassifierInfo(
        architecture=name, task="classification", classes=classes, preprocessing=rules
    )
    model = Classifier(info)
    return {
        "size": CATALOG[name].size,
        "params": count_params(model),
        "macs": sum(macs_by_weight(model).values()),
    }


if __name__ == "__main__":
    rows = [{"name": name, **count_figures(name)} for name in CATALOG]
    with _FILE.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
