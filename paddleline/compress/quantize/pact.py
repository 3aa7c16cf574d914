"""Quantization-aware training with learned clips (PACT, Choi et al., 2018).

It trains the folded ONNX graph itself, run by Paddle, so values are rounded at the very places
where the deployed file rounds them, whatever the architecture.
"""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import onnx
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.compress.quantize.int8 import WEIGHTED_OPS, Grid, Quantizer
from paddleline.compress.quantize.onnx_rewrites import attributes, constants, set_constants
from paddleline.compress.quantize.rounding import LARGEST_WEIGHT
from paddleline.models.model import Model
from paddleline.models.onnx_graph import ending_at, nodes_between

CLIP_PACE = 50  # a clip must move by tens of percent while the weights barely do


def _pool(pool: Callable[..., Tensor], x: Tensor, given: dict[str, Any], **more: Any) -> Tensor:
    top, left, bottom, right = given.get("pads", [0] * 4)
    window = given["kernel_shape"], given.get("strides", 1), [top, bottom, left, right]
    return pool(x, *window, ceil_mode=bool(given.get("ceil_mode")), **more)


def _reshape(x: Tensor, shape: Tensor, **_: Any) -> Tensor:
    return x.reshape(shape.tolist())


def _resize(x: Tensor, _roi: None, scales: Tensor, sizes: Any = None, **given: Any) -> Tensor:
    if sizes is None:
        shape = [int(side * scale) for side, scale in zip(x.shape, scales.tolist(), strict=True)]
    else:
        shape = sizes.tolist()
    if given.get("mode", b"nearest") == b"nearest":
        return functional.interpolate(x, shape[2:], mode="nearest")
    aligned = given.get("coordinate_transformation_mode") == b"align_corners"
    return functional.interpolate(x, shape[2:], mode="bilinear", align_corners=aligned)


def _conv_transpose(x: Tensor, weight: Tensor, bias: Tensor | None = None, **given: Any) -> Tensor:
    top, left, bottom, right = given.get("pads", [0] * 4)
    return functional.conv2d_transpose(
        x,
        weight,
        bias,
        stride=given.get("strides", 1),
        padding=[top, bottom, left, right],
        output_padding=given.get("output_padding", 0),
        dilation=given.get("dilations", 1),
        groups=given.get("group", 1),
    )


def _gather(x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    axis %= x.ndim
    picked = x.index_select(indices.flatten() % x.shape[axis], axis)
    return picked.reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


_OPS: dict[str, Callable[..., Any]] = {
    "Add": lambda a, b: a + b,
    "Sub": lambda a, b: a - b,
    "Mul": lambda a, b: a * b,
    "Div": lambda a, b: a / b,
    "MatMul": paddle.matmul,
    "Gemm": lambda x, w, b=0, transB=0, **_: paddle.matmul(x, w, transpose_y=bool(transB)) + b,
    "ConvTranspose": _conv_transpose,
    "Resize": _resize,
    "Gather": _gather,
    "Cast": lambda x, to: x.astype(onnx.helper.tensor_dtype_to_np_dtype(to).name),
    "ReduceMean": lambda x, axes=None, keepdims=1: x.mean(axes, bool(keepdims)),
    "Unsqueeze": lambda x, axes: x.unsqueeze(axes.tolist()),
    "Relu": functional.relu,
    "Clip": lambda x, low, high: x.clip(float(low), float(high)),
    "Sigmoid": functional.sigmoid,
    "LeakyRelu": lambda x, alpha=0.01: functional.leaky_relu(x, alpha),
    "Tanh": paddle.tanh,
    "Erf": paddle.erf,
    "Exp": paddle.exp,
    "ReduceSum": lambda x, axes, keepdims=1: x.sum(axes.tolist(), keepdim=bool(keepdims)),
    "Softmax": lambda x, axis=-1: functional.softmax(x, axis),
    "LayerNormalization": lambda x, w, b, epsilon=1e-5, **_: functional.layer_norm(
        x, w.shape, w, b, epsilon
    ),
    "InstanceNormalization": lambda x, w, b, epsilon=1e-5: functional.instance_norm(
        x, weight=w, bias=b, eps=epsilon
    ),
    "DepthToSpace": lambda x, blocksize, **_: functional.pixel_shuffle(x, blocksize),
    "MaxPool": lambda x, **given: _pool(functional.max_pool2d, x, given),
    "AveragePool": lambda x, **given: _pool(
        functional.avg_pool2d, x, given, exclusive=not given.get("count_include_pad")
    ),
    "GlobalAveragePool": lambda x: functional.adaptive_avg_pool2d(x, 1),
    "Concat": lambda *parts, axis: paddle.concat(parts, axis),
    "Split": lambda x, sizes, axis=0: tuple(x.split(sizes.tolist(), axis)),
    "Reshape": _reshape,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Squeeze": lambda x, axes: x.squeeze(axes.tolist()),
    "Expand": lambda x, shape: x * paddle.ones(shape.tolist()),
    "Shape": lambda x, **_: paddle.to_tensor(x.shape, place="cpu"),
    "Slice": lambda x, starts, ends, axes=None, *_: paddle.slice(
        x, [0] if axes is None else axes.tolist(), starts.tolist(), ends.tolist()
    ),
}


class FakeQuantized(nn.Layer):
    """It is made as a user's own network is, so that it trains in the usual loop."""

    def __init__(
        self,
        outputs: int,
        graph: str,
        inputs: list[str],
        grids: dict[str, list],
        in_float: list[str],
        bits: int,
    ) -> None:
        """`inputs` are the graph's tensors at which the model's own normalization is done."""
        super().__init__()
        whole = onnx.load(graph).graph
        self._inputs = inputs
        self._outputs = [output.name for output in whole.output]
        self._nodes = nodes_between(whole, inputs, self._outputs)
        self._most = LARGEST_WEIGHT[bits]
        self._in_float = set(in_float)
        self._grids = {name: (place, Grid(*grids[name])) for place, name in enumerate(grids)}
        self.clips = self.create_parameter([len(grids)], is_bias=True)  # starts at zero
        self.convs = nn.LayerDict()
        self.tensors = nn.ParameterList()
        values = constants(whole)
        self.learned: dict[str, Tensor] = {}
        for place, node in enumerate(self._nodes):
            if node.op_type == "Conv":
                self.convs[str(place)] = _Convolution(node)
            if node.op_type in WEIGHTED_OPS:
                for name in (n for n in node.input if n in values and n not in self.learned):
                    self.learned[name] = self.create_parameter(values[name].shape)
                    self.tensors.append(self.learned[name])
        for name, parameter in self.learned.items():
            parameter.set_value(values[name])
        # Shapes and bounds are read by Python, which would have to wait for a device.
        read = {name for n in self._nodes if n.op_type in ("Clip", "Resize") for name in n.input}
        self._fixed = {
            name: paddle.to_tensor(v, place="cpu" if name in read or v.dtype.kind == "i" else None)
            for name, v in values.items()
            if name not in self.learned
        }

    def forward(self, *given: Tensor) -> list[Tensor]:
        gains = (CLIP_PACE * self.clips).exp().unbind()
        values: dict[str, Any] = {
            "": None,
            **self._fixed,
            **self.learned,
        }  # ONNX names an omitted input ""
        for name, x in zip(self._inputs, given, strict=True):
            values[name] = self._round(name, x, gains)
        for place, node in enumerate(self._nodes):
            inputs = [values[name] for name in node.input]
            rounds = node.op_type in WEIGHTED_OPS and node.name not in self._in_float
            if rounds and node.input[1] in self.learned:
                by_row = node.op_type == "Conv" or attributes(node).get("transB")
                inputs[1] = self._round_weight(inputs[1], 0 if by_row else 1)
            if node.op_type == "Conv":
                results = self.convs[str(place)](*inputs)
            else:
                results = _OPS[node.op_type](*inputs, **attributes(node))
            results = results if isinstance(results, tuple) else (results,)
            for name, result in zip(node.output, results, strict=False):
                values[name] = self._round(name, result, gains)
        return [values[name] for name in self._outputs]

    def learned_grids(self) -> dict[str, Grid]:
        gains = (CLIP_PACE * self.clips).exp().tolist()
        return {n: Grid(g.scale * gains[i], g.zero_point) for n, (i, g) in self._grids.items()}

    def _round(self, name: str, x: Tensor, gains: list[Tensor]) -> Tensor:
        if name not in self._grids:
            return x
        place, (scale, zero) = self._grids[name]
        step = scale * gains[place]
        return _straight_through((x / step).clip(-zero, 255 - zero)) * step

    def _round_weight(self, weight: Tensor, axis: int) -> Tensor:
        others = [i for i in range(weight.ndim) if i != axis]
        step = (weight.detach().abs().max(others, keepdim=True) / self._most).clip(min=1e-20)
        return _straight_through(weight / step) * step


def unsupported_ops(model: onnx.ModelProto, inputs: Collection[str] = ()) -> list[str]:
    """Among the nodes that follow `inputs`."""
    nodes = nodes_between(model.graph, inputs, [output.name for output in model.graph.output])
    return sorted({node.op_type for node in nodes} - {*_OPS, "Conv"})


def as_trainable(
    model: Model,
    quantizer: Quantizer,
    grids: Mapping[str, Grid],
    in_float: Collection[str],
    graph_file: Path,
) -> Model:
    graph_file.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(ending_at(quantizer.model, model.info.network_outputs), graph_file)
    options = {
        "graph": str(graph_file.resolve()),
        "inputs": model.info.preprocessing.network_inputs(quantizer.model.graph),
        "grids": {name: list(grid) for name, grid in grids.items()},
        "in_float": [*in_float, *quantizer.head()],
        "bits": quantizer.weight_bits,
    }
    return model.with_network(f"{__name__}:FakeQuantized", options)


def deploy(trained: Model, quantizer: Quantizer, in_float: Collection[str]) -> onnx.ModelProto:
    """The learned weights replace the quantizer's, and the learned clips become the scales."""
    network = trained.network
    set_constants(quantizer.model.graph, {n: p.numpy() for n, p in network.learned.items()})
    return quantizer.quantize("minmax", in_float, network.learned_grids())


class _Convolution(nn.Layer):
    """A layer, so that the fast kernels apply. Its weights are given at each call, rounded."""

    traceable = True

    def __init__(self, node: onnx.NodeProto) -> None:
        super().__init__()
        given = attributes(node)
        top, left, bottom, right = given.get("pads", [0] * 4)
        self._window = (
            given.get("strides", 1),
            [top, bottom, left, right],
            given.get("dilations", 1),
        )
        self._groups = given.get("group", 1)

    def forward(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return functional.conv2d(x, weight, bias, *self._window, self._groups)


def _straight_through(x: Tensor) -> Tensor:
    return x + (x.round() - x).detach()
