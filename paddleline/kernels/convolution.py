"""2-D convolution and its gradients on oneDNN."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import paddle
from paddle.autograd import PyLayer

from paddleline.kernels import onednn
from paddleline.kernels.onednn import Arg, DataType, Handle, Primitive

_DIRECT = 1  # oneDNN's plain algorithm; its automatic choice may be the less exact Winograd

Pair = tuple[int, int]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Geometry:
    stride: Pair
    padding_before: Pair
    padding_after: Pair
    dilation: Pair
    groups: int


class _Plan:
    """The three primitives of one convolution at one shape, each compiled when first used."""

    def __init__(
        self, source: Shape, weight: Shape, bias: bool, geometry: Geometry, dtype: DataType
    ) -> None:
        self.source, self.dtype = source, dtype
        groups = geometry.groups
        self.weight = weight if groups == 1 else (groups, weight[0] // groups, *weight[1:])
        self.bias = weight[:1] if bias else None
        spatial = []
        for axis in (0, 1):
            padded = source[2 + axis] + geometry.padding_before[axis] + geometry.padding_after[axis]
            reach = geometry.dilation[axis] * (weight[2 + axis] - 1) + 1
            spatial.append((padded - reach) // geometry.stride[axis] + 1)
        self.output = (source[0], weight[0], *spatial)
        gaps = [step - 1 for step in geometry.dilation]  # oneDNN counts the holes, not the step
        self._window = [
            onednn.dims(values)
            for values in (geometry.stride, gaps, geometry.padding_before, geometry.padding_after)
        ]

    def _any(self, shape: Shape) -> Handle:
        return onednn.any_layout(shape, self.dtype)

    def _bias_layout(self) -> Handle | None:
        return onednn.dense(self.bias) if self.bias else None

    @cached_property
    def _forward_descriptor(self) -> Handle:
        return onednn.create(
            "convolution_forward_primitive_desc_create",
            *(onednn.engine(), onednn.FORWARD_TRAINING, _DIRECT),
            *(self._any(self.source), self._any(self.weight), self._bias_layout()),
            *(self._any(self.output), *self._window, None),
        )

    @cached_property
    def forward(self) -> Primitive:
        inputs = {Arg.SRC: self.source, Arg.WEIGHTS: self.weight}
        if self.bias:
            inputs[Arg.BIAS] = self.bias
        return Primitive(self._forward_descriptor, inputs, {Arg.DST: self.output})

    @cached_property
    def backward_data(self) -> Primitive:
        descriptor = onednn.create(
            "convolution_backward_data_primitive_desc_create",
            *(onednn.engine(), _DIRECT, self._any(self.source), self._any(self.weight)),
            *(self._any(self.output), *self._window, self._forward_descriptor, None),
        )
        inputs = {Arg.DIFF_DST: self.output, Arg.WEIGHTS: self.weight}
        return Primitive(descriptor, inputs, {Arg.DIFF_SRC: self.source})

    @cached_property
    def backward_weights(self) -> Primitive:
        # Weight gradients are sums over the whole batch, so they stay in float32.
        gradient = onednn.any_layout(self.weight, DataType.F32)
        descriptor = onednn.create(
            "convolution_backward_weights_primitive_desc_create",
            *(onednn.engine(), _DIRECT, self._any(self.source), gradient, self._bias_layout()),
            *(self._any(self.output), *self._window, self._forward_descriptor, None),
        )
        outputs = {Arg.DIFF_WEIGHTS: self.weight}
        if self.bias:
            outputs[Arg.DIFF_BIAS] = self.bias
        return Primitive(descriptor, {Arg.SRC: self.source, Arg.DIFF_DST: self.output}, outputs)


_plan = cache(_Plan)


def _run(primitive: Primitive, tensors: dict[Arg, paddle.Tensor | None]) -> None:
    # The dict keeps any contiguous copies alive until the primitive has finished.
    dense = {arg: tensor.contiguous() for arg, tensor in tensors.items() if tensor is not None}
    primitive({arg: tensor.data_ptr() for arg, tensor in dense.items()})


class _Convolution(PyLayer):
    @staticmethod
    def forward(
        ctx: Any, x: paddle.Tensor, weight: paddle.Tensor, bias: paddle.Tensor | None, plan: _Plan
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
        plan: _Plan = ctx.plan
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


def conv2d(
    x: paddle.Tensor,
    weight: paddle.Tensor,
    bias: paddle.Tensor | None,
    geometry: Geometry,
    dtype: DataType = DataType.F32,
) -> paddle.Tensor:
    """Convolve float32 NCHW tensors, multiplying in `dtype`."""
    plan = _plan(tuple(x.shape), tuple(weight.shape), bias is not None, geometry, dtype)
    return _Convolution.apply(x, weight, bias, plan)
