"""Figures for each class. scikit-learn takes longer to import than most stages take to run."""

from typing import Any

import numpy as np

from paddleline.classes.data.targets import Labels


def per_class(truth: np.ndarray, predicted: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """Of two masks with a row per sample."""
    counts = np.transpose([(truth & predicted).sum(0), predicted.sum(0), truth.sum(0)])
    return {
        name: {
            "precision": hits / max(given, 1),
            "recall": hits / max(images, 1),
            "f1": 2 * hits / max(given + images, 1),
            "images": images,
            "answers": given,
        }
        for name, (hits, given, images) in zip(classes, counts.tolist(), strict=True)
    }


def commonest_share(labels: Labels) -> float:
    return float(np.bincount(labels[:, 0]).max() / len(labels))
