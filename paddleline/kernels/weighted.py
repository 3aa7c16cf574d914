"""A layer with a weight and a bias, and its gradients, as three oneDNN primitives."""

from functools import cached_property
from typing import Any

import paddle
from paddle.autograd import PyLayer

from paddleline.kernels import onednn
from paddleline.kernels.onednn import Arg, DataType, Handle, Primitive, Shape


class Plan:
    """One layer at one shape. Each primitive is compiled when it is first used."""

    operation: str  # as oneDNN names it
    algorithm: tuple[object, ...] = ()
    window: tuple[object, ...] = ()

    def __init__(
        self, source: Shape, weight: Shape, output: Shape, bias: bool, dtype: DataType
    ) -> None:
        self.source, self.weight, self.output, self.dtype = source, weight, output, dtype
        self.bias = output[1:2] if bias else None

    @cached_property
    def forward(self) -> Primitive:
        inputs = {Arg.SRC: self.source, Arg.WEIGHTS: self.weight}
        if self.bias:
            inputs[Arg.BIAS] = self.bias
        return Primitive(self._forward_descriptor, inputs, {Arg.DST: self.output})

    @cached_property
    def backward_data(self) -> Primitive:
        descriptor = self._backward("data", self._any(self.weight))
        inputs = {Arg.DIFF_DST: self.output, Arg.WEIGHTS: self.weight}
        return Primitive(descriptor, inputs, {Arg.DIFF_SRC: self.source})

    @cached_property
    def backward_weights(self) -> Primitive:
        # Weight gradients are sums over the whole batch, so they stay in float32.
        gradient = onednn.any_layout(self.weight, DataType.F32)
        descriptor = self._backward("weights", gradient, self._bias_layout())
        outputs = {Arg.DIFF_WEIGHTS: self.weight}
        if self.bias:
            outputs[Arg.DIFF_BIAS] = self.bias
        return Primitive(descriptor, {Arg.SRC: self.source, Arg.DIFF_DST: self.output}, outputs)

    @cached_property
    def _forward_descriptor(self) -> Handle:
        return onednn.create(
            f"{self.operation}_forward_primitive_desc_create",
            *(onednn.engine(), onednn.FORWARD_TRAINING, *self.algorithm),
            *(self._any(self.source), self._any(self.weight), self._bias_layout()),
            *(self._any(self.output), *self.window, None),
        )

    def _backward(self, kind: str, *weights: Handle | None) -> Handle:
        return onednn.create(
            f"{self.operation}_backward_{kind}_primitive_desc_create",
            *(onednn.engine(), *self.algorithm, self._any(self.source), *weights),
            *(self._any(self.output), *self.window, self._forward_descriptor, None),
        )

    def _any(self, shape: Shape) -> Handle:
        return onednn.any_layout(shape, self.dtype)

    def _bias_layout(self) -> Handle | None:
        return onednn.dense(self.bias) if self.bias else None


def _run(primitive: Primitive, tensors: dict[Arg, paddle.Tensor | None]) -> None:
    # The dict keeps any contiguous copies alive until the primitive has finished.
    dense = {arg: tensor.contiguous() for arg, tensor in tensors.items() if tensor is not None}
    primitive({arg: tensor.data_ptr() for arg, tensor in dense.items()})


class Weighted(PyLayer):
    @staticmethod
    def forward(
        ctx: Any, x: paddle.Tensor, weight: paddle.Tensor, bias: paddle.Tensor | None, plan: Plan
    ) -> paddle.Tensor:
        output = paddle.empty(plan.output, "float32")
        _run(plan.forward, {Arg.SRC: x, Arg.WEIGHTS: weight, Arg.BIAS: bias, Arg.DST: output})
        ctx.save_for_backward(x, weight)
        ctx.plan = plan
        ctx.wanted = [not t.stop_gradient for t in (x, weight, bias) if t is not None]
        return output

    @staticmethod
    def backward(ctx: Any, upstream: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        x, weight = ctx.saved_tensor()
        plan: Plan = ctx.plan
        upstream = upstream.contiguous()
        dx = dw = db = None
        if ctx.wanted[0]:
            dx = paddle.empty(x.shape, "float32")
            _run(
                plan.backward_data, {Arg.DIFF_DST: upstream, Arg.WEIGHTS: weight, Arg.DIFF_SRC: dx}
            )
        if any(ctx.wanted[1:]):
            dw = paddle.empty(weight.shape, "float32")
            db = paddle.empty(plan.bias, "float32") if plan.bias else None
            tensors = {Arg.SRC: x, Arg.DIFF_DST: upstream, Arg.DIFF_WEIGHTS: dw, Arg.DIFF_BIAS: db}
            _run(plan.backward_weights, tensors)
        return tuple(
            g if wanted else None for g, wanted in zip((dx, dw, db), ctx.wanted, strict=False)
        )
