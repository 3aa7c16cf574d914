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
        parameter, betas = pair[0], (self._beta1, self._beta2)
        lr = self.get_lr() * parameter.optimize_attr["learning_rate"]
        kept = 1 - lr * self._decay_of(parameter)
        if parameter.size < _LARGE or not all((*betas, kept)):
            super()._append_optimize_op(block, pair)
            return
        tensors = *pair, *(self._get_accumulator_master(name, parameter) for name in _STATE)
        weight, gradient, mean, square, *powers = (as_array(t).ravel() for t in tensors)
        first, second = betas
        bias1, bias2 = (1 - power.item() for power in powers)
        add, times = Algorithm.ADD, Algorithm.MULTIPLY
        # Each is one chain from left to right, so factors are taken out and put back at its end.
        _chain(mean, mean, first / (1 - first), (add, gradient), (times, 1 - first))
        _chain(square, gradient, gradient, (times, 1 / second - 1), (add, square), (times, second))
        _chain(
            *(weight, square, 1 / bias2, PostOp(Algorithm.SQRT), (add, self._epsilon)),
            *(PostOp(Algorithm.POWER, 1.0, -1.0), (times, mean), (times, -lr / bias1 / kept)),
            *((add, weight), (times, kept)),
        )
        for power, beta in zip(powers, betas, strict=True):
            power *= beta


class Adam(_OnOneDnn, paddle.optimizer.Adam):
    def _decay_of(self, parameter: paddle.Tensor) -> float:
        return 0  # it is already in the gradient


class AdamW(_OnOneDnn, paddle.optimizer.AdamW):
    def _decay_of(self, parameter: paddle.Tensor) -> float:
        return self._weight_decay if self._apply_decay_param_fun(parameter.name) else 0


def _chain(
    result: Array, x: Array, factor: Array | float, *steps: PostOp | tuple[Algorithm, Array | float]
) -> None:
    epilogue: list[tuple[PostOp, Array | None]] = []
    for step in steps:
        if isinstance(step, PostOp):
            epilogue.append((step, None))
        else:
            operand = np.array(step[1], F32, ndmin=1, copy=None)
            epilogue.append((PostOp(step[0], operand=Layout.of(operand)), operand))
    post_ops, operands = unzipped(epilogue)
    by = np.array(factor, F32, ndmin=1, copy=None)
    layouts = map(Layout.of, (x, by, result))
    binary = primitive("binary", Algorithm.MULTIPLY, *layouts, then=post_ops)
    binary(*operands, src=x, src1=by, dst=result)
