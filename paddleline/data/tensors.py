"""Arrays by name, as models take and give them. In a batch, the first axis is the sample."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, np.ndarray]
Floats = NDArray[np.float32]


class TensorSpec(NamedTuple):
    shape: tuple[int, ...]  # of one sample
    dtype: str


def named(values: Tensors | np.ndarray, names: Iterable[str]) -> Tensors:
    """Where there is only one name, a bare array may stand for the whole."""
    if isinstance(values, dict):
        return values
    (name,) = names
    return {name: values}


def first_of(tensors: Tensors) -> np.ndarray:
    return next(iter(tensors.values()))


def sample_count(batch: Tensors) -> int:
    return len(first_of(batch))


def take(batch: Tensors, rows: Sequence[int] | np.ndarray | slice) -> Tensors:
    return {name: values[rows] for name, values in batch.items()}


def stack(samples: Sequence[Tensors]) -> Tensors:
    return {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}


def concatenate(batches: Iterable[Tensors]) -> Tensors:
    parts = list(batches)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def unstack(batch: Tensors) -> list[Tensors]:
    rows = range(sample_count(batch))
    return [{name: values[row] for name, values in batch.items()} for row in rows]
