"""Lets a loss that sees only a part of a batch use sums over the whole of it.

Several processes and `accumulate` both split a batch. The step weighs each part's loss by its share
of the samples, which is right for a mean over samples. A mean over objects, pixels or tokens needs
their count in the whole batch, and a loss over pairs needs the other parts' rows.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import paddle
from paddle import Tensor


@dataclass(frozen=True)
class BatchPart:
    """Every part must make the same calls, in the same order, with tensors of the same shapes.

    What it sums must not depend on an earlier sum.
    """

    share: float = 1  # of the batch's samples
    start: int = 0  # its first sample's place in the batch
    add_others: Callable[[Tensor], Tensor] | None = None  # None if it is the whole batch

    def sum(self, values: Tensor) -> Tensor:
        """Add up `values` from all parts. The gradient reaches only this part's."""
        if not self.add_others:
            return values
        whole = self.add_others(values.detach())
        if values.stop_gradient:
            return whole
        return whole + (values - values.detach()) / self.share

    def divisor(self, count: Tensor, least: float = 1) -> Tensor:
        """What to divide this part's summed loss by, for a mean over all parts' `count`."""
        return self.sum(count.detach()).clip(min=least) * self.share

    def weight(self, count: int) -> Tensor:
        """What to multiply a mean over this part's `count` by, for a mean over all parts'."""
        return count / self.divisor(paddle.full([], count, "float32"))

    def all_rows(self, rows: Tensor) -> Tensor:
        """From a row for each of this part's samples to one for each of the batch's."""
        if not self.add_others:
            return rows
        after = round(len(rows) / self.share) - self.start - len(rows)
        zeros = (paddle.zeros([n, *rows.shape[1:]], rows.dtype) for n in (self.start, after))
        pieces = next(zeros), rows, next(zeros)
        return self.sum(paddle.concat([piece for piece in pieces if len(piece)]))

    @contextmanager
    def as_current(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_WHOLE = BatchPart()
_current = ContextVar("batch_part", default=_WHOLE)


def batch_part() -> BatchPart:
    """The one whose losses are being computed."""
    return _current.get()
