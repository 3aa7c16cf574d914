"""Adam's step in three passes on all threads. Paddle's own takes one thread on a CPU."""

from typing import Any

import numpy as np
import paddle

from paddleline.kernels.layouts import F32, Array, Layout
from paddleline.kernels.onednn import Algorithm, PostOp
from paddleline.kernels.operations.operation import unzipped
from paddleline.kernels.primitives import primitive
from paddleline.kernels.tensors import as_array

_LARGE = 2**14  # below this, calling oneDNN costs more than it saves
_STATE = ("moment1", "moment2", "beta1_pow_acc", "beta2_pow_acc")


class _OnOneDnn(paddle.optimizer.Optimizer):
    def _append_optimize_op(self, block: Any, pair: tuple[paddle.Tensor, paddle.Tensor]) -> None:
        parameter = pair[0]
        beta1, beta2 = self._beta1, self._beta2
        lr = self.get_lr() * parameter.optimize_attr["learning_rate"]
        kept = 1 - lr * self._decay_of(parameter)  # the share of a weight that decay leaves
        if parameter.size < _LARGE or 0 in (beta1, beta2, kept):  # the chains divide by these
            super()._append_optimize_op(block, pair)
            return
        weight, gradient = (as_array(tensor).ravel() for tensor in pair)
        state = [self._get_accumulator_master(name, parameter) for name in _STATE]
        mean, square, beta1_power, beta2_power = (as_array(tensor).ravel() for tensor in state)
        correction1 = 1 - beta1_power.item()
        correction2 = 1 - beta2_power.item()
        add, times = Algorithm.ADD, Algorithm.MULTIPLY
        # A chain has no brackets, so a * x + b * y is computed as (x * (a / b) + y) * b.
        _chain(mean, mean, beta1 / (1 - beta1), (add, gradient), (times, 1 - beta1))
        _chain(square, gradient, gradient, (times, 1 / beta2 - 1), (add, square), (times, beta2))
        _chain(
            weight,
            square,
            1 / correction2,
            PostOp(Algorithm.SQRT),
            (add, self._epsilon),
            PostOp(Algorithm.POWER, 1.0, -1.0),  # the reciprocal
            (times, mean),
            (times, -lr / correction1 / kept),
            (add, weight),
            (times, kept),
        )
        beta1_power *= beta1
        beta2_power *= beta2


class Adam(_OnOneDnn, paddle.optimizer.Adam):
    def _decay_of(self, parameter: paddle.Tensor) -> float:
        return 0  # it is already in the gradient


class AdamW(_OnOneDnn, paddle.optimizer.AdamW):
    def _decay_of(self, parameter: paddle.Tensor) -> float:
        return self._weight_decay if self._apply_decay_param_fun(parameter.name) else 0


def _chain(
    result: Array, x: Array, factor: Array | float, *steps: PostOp | tuple[Algorithm, Array | float]
) -> None:
    """Write `x * factor`, followed by each of `steps` in turn, to `result` in one pass."""
    epilogue: list[tuple[PostOp, Array | None]] = []
    for step in steps:
        if isinstance(step, PostOp):
            epilogue.append((step, None))
        else:
            algorithm, value = step
            operand = np.array(value, F32, ndmin=1, copy=None)
            epilogue.append((PostOp(algorithm, operand=Layout.of(operand)), operand))
    post_ops, operands = unzipped(epilogue)
    multiplier = np.array(factor, F32, ndmin=1, copy=None)
    layouts = map(Layout.of, (x, multiplier, result))
    binary = primitive("binary", Algorithm.MULTIPLY, *layouts, then=post_ops)
    binary(*operands, src=x, src1=multiplier, dst=result)
