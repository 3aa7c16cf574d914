"""Muon (Jordan et al., 2024): a convolution's step is as long in every direction.

Steps have the size of AdamW's (Liu et al., 2025), so that one rate and one decay serve both.
"""

from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor

Product = Callable[[Tensor, Tensor], Tensor]

_QUINTIC = (3.4445, -4.7750, 2.0315)  # draws every singular value towards 1
_ROUNDS = 3
_ADAMW_STEP = 0.2  # its root mean square, per unit of rate


class Muon(paddle.optimizer.AdamW):
    """Muon for convolutions. Depthwise ones, and all other parameters, take AdamW's steps."""

    def __init__(self, momentum: float, product: Product, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._momentum = momentum
        self._product = product

    def _append_optimize_op(self, block: Any, pair: tuple[Tensor, Tensor]) -> None:
        weight, gradient = pair
        if weight.ndim != 4 or weight.shape[1] == 1:
            super()._append_optimize_op(block, pair)
            return
        velocity = self._get_accumulator_master("moment1", weight)
        velocity.scale_(self._momentum).add_(gradient)
        nesterov = velocity.scale(self._momentum).add_(gradient).flatten(1)
        lr = self.get_lr() * weight.optimize_attr["learning_rate"]
        step = _orthogonal(nesterov, self._product).reshape(weight.shape)
        if self._apply_decay_param_fun(weight.name):
            weight.scale_(1 - lr * self._weight_decay)
        weight.add_(step.scale_(-lr * _ADAMW_STEP * max(nesterov.shape) ** 0.5))


def _orthogonal(matrix: Tensor, product: Product) -> Tensor:
    """Approximate the nearest orthogonal matrix, by Newton-Schulz iteration."""
    rows, columns = matrix.shape
    if rows > columns:
        return _orthogonal(matrix.T, product).T
    matrix = matrix / matrix.square().sum().sqrt().clip(1e-7)
    first, third, fifth = _QUINTIC
    for _ in range(_ROUNDS):
        gram = product(matrix, matrix.T)
        factor = first * paddle.eye(rows) + third * gram + fifth * product(gram, gram)
        matrix = product(factor, matrix)
    return matrix
