"""Which samples make up each batch of an epoch, and each fold of cross-validation."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Rows = NDArray[np.intp]

FOLDS_FILE = "folds.npy"  # in the cache
NO_FOLD = -1  # of a sample that is never held out


def steps_per_epoch(samples: int, batch_size: int) -> int:
    """Only whole batches count, as a last batch of a few samples would upset batch norm."""
    return max(1, samples // batch_size)


def shuffled(count: int, batch_size: int, random: Generator) -> list[Rows]:
    return _in_batches(random.permutation(count), batch_size)


def class_balanced(classes: NDArray[np.int32], batch_size: int, random: Generator) -> list[Rows]:
    """Every class equally often, each going through all its samples before it repeats one."""
    members = _members(classes)
    each = math.ceil(len(classes) / len(members))
    rows = np.concatenate([np.resize(random.permutation(rows), each) for rows in members])
    return _in_batches(random.permutation(rows)[: len(classes)], batch_size)


def p_by_k(classes: NDArray[np.int32], batch_size: int, k: int, random: Generator) -> list[Rows]:
    """K samples from each of P classes, as losses over pairs and triplets need."""
    members = _members(classes)
    batches = []
    for _ in range(steps_per_epoch(len(classes), batch_size)):
        chosen = np.resize(random.permutation(len(members)), batch_size // k)
        picks = [random.choice(members[c], k, replace=len(members[c]) < k) for c in chosen]
        batches.append(np.concatenate(picks))
    return batches


def _members(classes: NDArray[np.int32]) -> list[Rows]:
    order = np.argsort(classes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)


def _in_batches(rows: Rows, batch_size: int) -> list[Rows]:
    steps = steps_per_epoch(len(rows), batch_size)
    return [rows[step * batch_size : (step + 1) * batch_size] for step in range(steps)]
