"""Spells out the operations that ncnn's converter lacks or gets wrong, in ones that it has."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from paddleline.models.graph_builder import Graph, Value, op
from paddleline.models.onnx_graph import drop_unused, replace_nodes


class _Node:
    def __init__(self, node: onnx.NodeProto, graph: onnx.GraphProto) -> None:
        self.options = {own.name: helper.get_attribute_value(own) for own in node.attribute}
        self.inner = Graph()
        self._node = node
        self._graph = graph

    def input(self, place: int) -> Value:
        return self.inner.input(f"in{place}", np.float32, None)

    def constant(self, place: int) -> np.ndarray:
        (source,) = (own for own in self._graph.node if self._node.input[place] in own.output)
        return numpy_helper.to_array(source.attribute[0].t)

    def shape(self, place: int) -> list[int]:
        (own,) = (own for own in self._graph.value_info if own.name == self._node.input[place])
        return [side.dim_value for side in own.type.tensor_type.shape.dim]

    def replaced_by(self, result: Value) -> list[onnx.NodeProto]:
        inner = self.inner.model({"out": result}, {"out": None}).graph
        (output,) = self._node.output
        outer = {f"in{place}": name for place, name in enumerate(self._node.input)}
        outer |= {"out": output, "": ""}
        for tensor in inner.initializer:
            tensor.name = f"{output}.{tensor.name}"
        for own in inner.node:
            own.name = own.name and f"{output}.{own.name}"
            for names in (own.input, own.output):
                names[:] = [outer.get(name, f"{output}.{name}") for name in names]
        self._graph.initializer.extend(inner.initializer)
        return list(inner.node)


def rewrite_for_ncnn(graph: onnx.GraphProto) -> None:
    """Its shapes must have been inferred."""
    nodes: list[Any] = []
    for node in graph.node:
        own = _Node(node, graph)
        result = _REWRITES[node.op_type](own) if node.op_type in _REWRITES else None
        nodes += own.replaced_by(result) if result else [node]
    replace_nodes(graph, nodes)
    drop_unused(graph)


def _sum_as_product(node: _Node) -> Value | None:
    """The converter drops the axis of a sum. PicoDet sums along the last."""
    shape = node.shape(0)
    if node.options.get("keepdims", 1) or node.constant(1).tolist() != [-1]:
        return None
    return op.Squeeze(op.MatMul(node.input(0), np.ones((shape[-1], 1))), [len(shape) - 1])


def _deformable_as_sampling(node: _Node) -> Value:
    """Each tap of the kernel samples the input, and is then a 1 x 1 convolution."""
    weights = node.constant(1)
    sides, cells = np.array(node.shape(0)[2:]), node.shape(2)[2:]
    strides, dilations, pads = (node.options[key][:2] for key in ("strides", "dilations", "pads"))
    corners = np.stack(np.meshgrid(*map(np.arange, cells), indexing="ij"), -1) * strides - pads
    taps = []
    for tap, place in enumerate(product(*map(range, weights.shape[2:]))):
        y, x = (op.Slice(node.input(2), [own], [own + 1], [1]) for own in (2 * tap, 2 * tap + 1))
        shifts = op.Concat(x * (2 / sides[1]), y * (2 / sides[0]), axis=1)
        usual = (2 * (corners + np.multiply(place, dilations)) + 1) / sides - 1
        grid = shifts + usual[..., ::-1].transpose(2, 0, 1)[None]
        sampled = op.GridSample(node.input(0), op.Transpose(grid, perm=[0, 2, 3, 1]))
        masked = sampled * op.Slice(node.input(4), [tap], [tap + 1], [1])
        own = weights[:, :, place[0], place[1], None, None]
        taps.append(op.Conv(masked, own, group=node.options["group"], kernel_shape=[1, 1]))
    return sum(taps[1:], taps[0]) + node.constant(3)[None, :, None, None]


_REWRITES: dict[str, Callable[[_Node], Value | None]] = {
    "ReduceSum": _sum_as_product,
    "DeformConv": _deformable_as_sampling,
}
