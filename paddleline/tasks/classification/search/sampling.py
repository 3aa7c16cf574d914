"""The images on which candidates are scored."""

import numpy as np

from paddleline.classes.data.targets import Labels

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
