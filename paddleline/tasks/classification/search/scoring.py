"""Heads solved on frozen features."""

import numpy as np

from paddleline.classes.data.targets import Labels, multi_hot
from paddleline.classes.model.ridge import Ridge, Solution
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.info import CacheInfo

IMAGES_PER_CLASS = 8  # with fewer, a head learns too little to tell two networks apart


def sample_rows(labels: Labels, count: int) -> list[int]:
    """The same on every call. Of very many classes it takes some, so that each has enough."""
    random = np.random.default_rng(0)
    classes = labels[:, 0]
    rows = random.permutation(len(labels))
    present = np.unique(classes)
    if len(rows) > count and len(present) > count // IMAGES_PER_CLASS:
        kept = random.permutation(present)[: max(2, count // IMAGES_PER_CLASS)]
        rows = rows[np.isin(classes[rows], kept)]
    return sorted(rows[:count].tolist())


def solved_head(features: np.ndarray, labels: Labels, data: CacheInfo) -> Solution:
    targets = multi_hot(labels, len(data.classes))
    ridge = Ridge(features)
    return ridge.classifier(targets) if data.task == SINGLE_LABEL else ridge.regression(targets)
