"""Cuts a process's samples into the pieces that it runs one at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from paddle import Tensor

from paddleline.data.cache import Batch
from paddleline.data.tensors import take
from paddleline.training.batch_parts import BatchPart
from paddleline.training.process_group import ProcessGroup


class Piece(NamedTuple):
    batch: Batch
    part: BatchPart

    def adding(self, add_others: Callable[[Tensor], Tensor] | None) -> Self:
        return self._replace(part=replace(self.part, add_others=add_others))


def cut(own: Batch, samples: int, count: int, batch_size: int, group: ProcessGroup) -> list[Piece]:
    """Into up to `count` pieces. `own` has this process's `samples` of the batch's `batch_size`."""
    start = group.first_in_batch(batch_size)
    if count == 1:  # so the inputs need no axis for the samples
        return [Piece(own, BatchPart(samples / batch_size, start))]
    return [
        Piece(
            Batch(*(take(side, slice(rows[0], rows[-1] + 1)) for side in own)),
            BatchPart(len(rows) / batch_size, start + int(rows[0])),
        )
        for rows in np.array_split(range(samples), min(count, samples))
    ]


def rehearsed(
    pieces: list[Piece], loss: Callable[[Piece], object], group: ProcessGroup
) -> list[Piece] | None:
    """Run each piece to collect the sums that `loss` asks for, as the first needs the last's.

    Return the pieces with those sums, or None if it asks for none.
    """
    asked: list[list[Tensor]] = [[] for _ in pieces]
    for piece, values in zip(pieces, asked, strict=True):
        loss(piece.adding(partial(_noted, values)))
    sums = [group.sum(sum(values)) for values in zip(*asked, strict=True)]
    return [piece.adding(partial(next, iter(sums))) for piece in pieces] if sums else None


def _noted(asked: list[Tensor], values: Tensor) -> Tensor:
    asked.append(values)
    return values
