"""Heads solved on frozen features, for any task whose outputs are classes."""

import numpy as np

from paddleline.data.cache import CacheInfo
from paddleline.tasks.classification import Classification
from paddleline.tasks.registry import TASKS
from paddleline.tasks.task import Labels
from paddleline.training.ridge import Ridge, Solution

IMAGES_PER_CLASS = 8  # with fewer, a head learns too little to tell two networks apart


def sample_rows(labels: Labels, count: int) -> list[int]:
    """The same on every call. Of very many classes it takes some, so that each has enough."""
    random, classes = np.random.default_rng(0), labels[:, 0]
    rows = random.permutation(len(labels))
    present = np.unique(classes)
    if len(rows) > count and len(present) > count // IMAGES_PER_CLASS:
        kept = random.permutation(present)[: max(2, count // IMAGES_PER_CLASS)]
        rows = rows[np.isin(classes[rows], kept)]
    return sorted(rows[:count].tolist())


def solved_head(features: np.ndarray, labels: Labels, data: CacheInfo) -> Solution:
    targets, ridge = TASKS[data.task].targets(labels, len(data.classes)), Ridge(features)
    is_single_label = data.task == Classification.name
    return ridge.classifier(targets) if is_single_label else ridge.regression(targets)
