"""Arrays by name, as models take and give them. A batch's outputs have a row for each sample."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, np.ndarray]
Floats = NDArray[np.float32]


class TensorSpec(NamedTuple):
    shape: tuple[int, ...]  # of one sample
    dtype: str
    is_ragged: bool = False  # whether its first axis may be shorter, as a text's tokens are
    is_stacked: bool = True  # if not, a batch has no axis for its samples, as one graph has none

    def batch_shape(self, batch: int = -1) -> tuple[int, ...]:
        """With -1 for an axis of any length."""
        own = (-1, *self.shape[1:]) if self.is_ragged else self.shape
        return (batch, *own) if self.is_stacked else own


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
    """Samples that are shorter than others are padded with zeros, here and in `concatenate`."""
    return {name: np.stack(_padded([sample[name] for sample in samples], 0)) for name in samples[0]}


def concatenate(batches: Iterable[Tensors]) -> Tensors:
    parts = list(batches)
    return {name: np.concatenate(_padded([part[name] for part in parts], 1)) for name in parts[0]}


def padded_to(values: np.ndarray, length: int, axis: int) -> np.ndarray:
    margins = [(0, 0)] * values.ndim
    margins[axis] = (0, length - values.shape[axis])
    return np.pad(values, margins)


def _padded(arrays: list[np.ndarray], axis: int) -> list[np.ndarray]:
    lengths = {np.shape(values)[axis : axis + 1] for values in arrays}
    if len(lengths) == 1:
        return arrays
    (longest,) = max(lengths)
    return [padded_to(values, longest, axis) for values in arrays]


def unstack(batch: Tensors) -> list[Tensors]:
    rows = range(sample_count(batch))
    return [{name: values[row] for name, values in batch.items()} for row in rows]


def datatype_of(dtype: np.dtype | str) -> str:
    name = np.dtype(dtype).name
    return "BYTES" if name == "object" else name.replace("float", "fp").upper()
