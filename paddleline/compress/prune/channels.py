"""Finds the channels that must be removed together, from the model's traced graph.

An activation's channels are a row of parts, each from one group. A convolution or a linear layer
starts a group, an elementwise operation merges groups, a concatenation lines them up, and an
operation that is not understood here locks the groups that it touches.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from paddleline.models.model import Model, layer_of
from paddleline.models.tracing import training_graph

_ELEMENTWISE = set(
    """relu relu6 leaky_relu gelu silu swish hardswish sigmoid hardsigmoid tanh mish elu softplus
    clip scale cast assign dropout""".split()
)
_SPATIAL = {"pool2d", "mean", "squeeze", "unsqueeze", "bilinear_interp", "nearest_interp"}
_PAIRWISE = {"add", "subtract", "multiply", "maximum"}
OUTPUT = "the output"


@dataclass
class Group:
    width: int
    filters: list[tuple[str, int]] = field(default_factory=list)  # the weights and axes behind it
    blocks: int = 1  # a grouped convolution needs this many equal shares
    locked_by: str | None = None

    @property
    def name(self) -> str:
        return layer_of(self.filters[0][0])


class Part(NamedTuple):
    group: int
    repeat: int = 1  # flattening lays out every position of each channel


class Span(NamedTuple):
    """One axis of one tensor, and the channels that lie along it."""

    key: str
    axis: int
    parts: list[Part]
    is_input: bool = False  # of a layer that sums over these channels
    blocks: int = 1  # of a grouped convolution, whose weight holds only its own block's inputs


@dataclass(frozen=True)
class Channels:
    groups: list[Group]
    spans: list[Span]


def find_channels(model: Model) -> Channels:
    graph = training_graph(model)
    finder = _Finder(model, graph.keys)
    for op in graph.ops:
        finder.visit(op)
    finder.lock(graph.outputs, OUTPUT)
    return finder.channels()


class _Finder:
    def __init__(self, model: Model, keys: dict[str, str]) -> None:
        self._layers, self._keys = model.layers(), keys
        self._groups: list[Group] = []
        self._merged = DisjointSet()
        self._spans: dict[tuple[str, int], Span] = {}
        self._parts: dict[int, list[Part]] = {}  # by activation
        self._weights: dict[int, str] = {}  # by value: a parameter, or a reshaped vector

    def visit(self, op: Any) -> None:
        kind = op.name().rpartition(".")[2].rstrip("_")
        inputs = [value for value in op.operands_source() if value.initialized()]
        outputs = [value for value in op.results() if value.initialized()]
        if kind == "parameter" and outputs[0].name in self._keys:
            self._weights[outputs[0].id] = self._keys[outputs[0].name]
        elif kind == "reshape" and inputs[0].id in self._weights and inputs[0].ndim == 1:
            self._weights[outputs[0].id] = self._weights[inputs[0].id]
        elif kind == "combine":  # only lists the inputs of the next operation
            return
        elif inputs and outputs and (parts := self._follow(kind, op, inputs, outputs[0])):
            self._parts[outputs[0].id] = parts
        else:
            self.lock([member for value in inputs for member in _members(value)], kind)

    def lock(self, values: list[Any], cause: str) -> None:
        for part in (part for value in values for part in self._parts.get(value.id, ())):
            self._groups[part.group].locked_by = self._groups[part.group].locked_by or cause

    def channels(self) -> Channels:
        subsets = sorted(map(sorted, self._merged.subsets()))
        number = {old: new for new, subset in enumerate(subsets) for old in subset}
        groups = [
            Group(
                members[0].width,
                [source for member in members for source in member.filters],
                math.lcm(*(member.blocks for member in members)),
                next((member.locked_by for member in members if member.locked_by), None),
            )
            for members in ([self._groups[old] for old in subset] for subset in subsets)
        ]
        spans = [
            span._replace(parts=[Part(number[group], repeat) for group, repeat in span.parts])
            for span in self._spans.values()
        ]
        return Channels(groups, spans)

    def _follow(self, kind: str, op: Any, inputs: list[Any], output: Any) -> list[Part] | None:
        """The output's channels, if the operation is one that can be narrowed."""
        x, weights = inputs[0], [self._weights[v.id] for v in inputs if v.id in self._weights]
        if kind == "concat":
            members = _members(x)
            if all(m.ndim in (2, 4) for m in members) and members[0].shape[1] != output.shape[1]:
                return [part for member in members for part in self._parts_of(member)]
        elif kind in _PAIRWISE:
            return self._pair(inputs, output)
        elif x.id in self._weights or not x.is_dense_tensor_type() or x.ndim not in (2, 3, 4):
            return None
        elif kind in ("conv2d", "depthwise_conv2d") and weights:
            return self._convolve(x, weights[0], output)
        elif kind == "matmul" and weights and x.ndim < 4 and not any(_transposes(op)):
            self._add_span(Span(weights[0], 0, self._parts_of(x), is_input=True))
            return self._start_group(weights[0], 1, output.shape[-1])
        elif kind == "batch_norm" and x.ndim != 3:
            for key in weights:
                self._add_span(Span(key, 0, self._parts_of(x)))
            return self._parts_of(x)
        elif kind == "flatten" and output.ndim == 2 and x.ndim != 3:
            positions = math.prod(x.shape[2:])
            return [Part(group, repeat * positions) for group, repeat in self._parts_of(x)]
        elif kind in _ELEMENTWISE or (
            kind in _SPATIAL and 3 not in (x.ndim, output.ndim) and x.shape[:2] == output.shape[:2]
        ):
            return self._parts_of(x)
        return None

    def _convolve(self, x: Any, key: str, output: Any) -> list[Part] | None:
        layer, parts = self._layers[layer_of(key)], self._parts_of(x)
        if getattr(layer, "_data_format", None) != "NCHW":
            return None
        if (blocks := layer._groups) > 1 and blocks == layer._in_channels == layer._out_channels:
            self._add_span(Span(key, 0, parts))
            return parts
        if blocks > 1 and (len(parts) > 1 or blocks == layer._in_channels):
            return None
        self._add_span(Span(key, 1, parts, True, blocks))
        made = self._start_group(key, 0, output.shape[1])
        for part in (*parts, *made):
            self._groups[part.group].blocks = math.lcm(self._groups[part.group].blocks, blocks)
        return made

    def _pair(self, inputs: list[Any], output: Any) -> list[Part] | None:
        if output.ndim not in (2, 3, 4):
            return None
        axis = -1 if output.ndim == 3 else 1 - output.ndim  # from the end, as broadcasting counts
        along = [x for x in inputs if x.ndim >= -axis and x.shape[axis] == output.shape[axis]]
        vectors = [
            x for x in along if x.id in self._weights and math.prod(x.shape) == x.shape[axis]
        ]
        rows = [
            self._parts_of(x) for x in along if x.ndim == output.ndim and x.id not in self._weights
        ]
        if not rows or len(rows) + len(vectors) < len(along) or not self._merge(rows[0], rows[-1]):
            return None
        for vector in vectors:
            key = self._weights[vector.id]
            is_flat = vector.get_defining_op().name() != "builtin.parameter"
            self._add_span(Span(key, 0 if is_flat else vector.ndim + axis, rows[0]))
        return rows[0]

    def _parts_of(self, value: Any) -> list[Part]:
        """Channels from anywhere else form a locked group."""
        if value.id not in self._parts:
            width = value.shape[-1 if value.ndim == 3 else 1]
            source = value.get_defining_op().name().rpartition(".")[2]
            self._parts[value.id] = self._new_group(Group(width, locked_by=source))
        return self._parts[value.id]

    def _start_group(self, key: str, axis: int, width: int) -> list[Part]:
        if (key, axis) not in self._spans:  # else the layer is called twice
            self._add_span(Span(key, axis, self._new_group(Group(width, [(key, axis)]))))
        return self._spans[key, axis].parts

    def _new_group(self, group: Group) -> list[Part]:
        self._merged.add(len(self._groups))
        self._groups.append(group)
        return [Part(len(self._groups) - 1)]

    def _add_span(self, span: Span) -> None:
        earlier = self._spans.setdefault((span.key, span.axis), span)
        if not self._merge(earlier.parts, span.parts):
            for part in (*earlier.parts, *span.parts):
                self._groups[part.group].locked_by = "a shared layer"

    def _merge(self, ours: list[Part], theirs: list[Part]) -> bool:
        """Whether the two line up, in which case they are now the same channels."""
        shapes = [[(self._groups[g].width, r) for g, r in parts] for parts in (ours, theirs)]
        if shapes[0] == shapes[1]:
            for our, their in zip(ours, theirs, strict=True):
                self._merged.merge(our.group, their.group)
        return shapes[0] == shapes[1]


def _members(value: Any) -> list[Any]:
    source = value.get_defining_op()
    return list(source.operands_source()) if source.name() == "builtin.combine" else [value]


def _transposes(op: Any) -> tuple[bool, bool]:
    return op.attrs()["transpose_x"], op.attrs()["transpose_y"]
