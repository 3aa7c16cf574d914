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
    filters: list[tuple[str, int]] = field(default_factory=list)  # (weight, axis) that produce it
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
    is_input: bool = False  # whether the layer sums over these channels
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
    channels = finder.channels()
    for group in channels.groups:
        if any(layer_of(key) in model.unprunable_layers() for key, _ in group.filters):
            group.locked_by = group.locked_by or "the task"
    return channels


class _Finder:
    """Visits the operations in order, and tracks which groups make up each activation."""

    def __init__(self, model: Model, keys: dict[str, str]) -> None:
        self._layers = model.layers()
        self._keys = keys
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
        else:
            parts = self._follow(kind, op, inputs, outputs[0]) if inputs and outputs else None
            if parts:
                self._parts[outputs[0].id] = parts
            else:
                self.lock([member for value in inputs for member in _members(value)], kind)

    def lock(self, values: list[Any], cause: str) -> None:
        """Keep every channel of these activations. A group remembers its first cause."""
        for value in values:
            for part in self._parts.get(value.id, ()):
                group = self._groups[part.group]
                group.locked_by = group.locked_by or cause

    def channels(self) -> Channels:
        """Make one group of each set of merged groups, and renumber the spans to match."""
        subsets = sorted(map(sorted, self._merged.subsets()))
        groups = [_combined([self._groups[old] for old in subset]) for subset in subsets]
        new_number = {old: new for new, subset in enumerate(subsets) for old in subset}
        spans = []
        for span in self._spans.values():
            parts = [Part(new_number[part.group], part.repeat) for part in span.parts]
            spans.append(span._replace(parts=parts))
        return Channels(groups, spans)

    def _follow(self, kind: str, op: Any, inputs: list[Any], output: Any) -> list[Part] | None:
        """Return the output's channels, or None if the operation cannot be narrowed."""
        x = inputs[0]
        if kind == "concat":
            return self._concatenate(_members(x), output)
        if kind in _PAIRWISE:
            return self._pair(inputs, output)
        if x.id in self._weights or not x.is_dense_tensor_type() or x.ndim not in (2, 3, 4):
            return None
        keys = [self._weights[value.id] for value in inputs if value.id in self._weights]
        if kind in ("conv2d", "depthwise_conv2d") and keys:
            return self._convolve(x, keys[0], output)
        if kind == "conv2d_transpose" and keys and op.attrs()["groups"] == 1:
            self._add_span(Span(keys[0], 0, self._parts_of(x), is_input=True))
            return self._start_group(keys[0], 1, output.shape[1])
        if kind == "matmul" and keys:
            return self._linear(op, x, keys[0], output)
        if kind in ("batch_norm", "instance_norm"):
            return self._batch_norm(x, keys)
        if kind == "flatten":
            return self._flatten(x, output)
        if _keeps_channels(kind, x, output):
            return self._parts_of(x)
        return None

    def _concatenate(self, members: list[Any], output: Any) -> list[Part] | None:
        if any(member.ndim not in (2, 4) for member in members):
            return None
        if members[0].shape[1] == output.shape[1]:  # joined along another axis
            return None
        return [part for member in members for part in self._parts_of(member)]

    def _linear(self, op: Any, x: Any, key: str, output: Any) -> list[Part] | None:
        if x.ndim == 4 or op.attrs()["transpose_x"] or op.attrs()["transpose_y"]:
            return None
        self._add_span(Span(key, 0, self._parts_of(x), is_input=True))
        return self._start_group(key, 1, output.shape[-1])

    def _batch_norm(self, x: Any, keys: list[str]) -> list[Part] | None:
        if x.ndim == 3:
            return None
        parts = self._parts_of(x)
        for key in keys:
            self._add_span(Span(key, 0, parts))
        return parts

    def _flatten(self, x: Any, output: Any) -> list[Part] | None:
        if x.ndim == 3 or output.ndim != 2:
            return None
        positions = math.prod(x.shape[2:])
        return [Part(part.group, part.repeat * positions) for part in self._parts_of(x)]

    def _convolve(self, x: Any, key: str, output: Any) -> list[Part] | None:
        layer = self._layers[layer_of(key)]
        parts = self._parts_of(x)
        if getattr(layer, "_data_format", None) != "NCHW":
            return None
        blocks = layer._groups
        is_depthwise = blocks > 1 and blocks == layer._in_channels == layer._out_channels
        if is_depthwise:
            self._add_span(Span(key, 0, parts))
            return parts
        if blocks > 1 and (len(parts) > 1 or blocks == layer._in_channels):
            return None
        self._add_span(Span(key, 1, parts, is_input=True, blocks=blocks))
        output_parts = self._start_group(key, 0, output.shape[1])
        for part in (*parts, *output_parts):
            group = self._groups[part.group]
            group.blocks = math.lcm(group.blocks, blocks)
        return output_parts

    def _pair(self, inputs: list[Any], output: Any) -> list[Part] | None:
        """Follow an elementwise operation on two activations, or on one and a bias or a scale."""
        if output.ndim not in (2, 3, 4):
            return None
        axis = -1 if output.ndim == 3 else 1 - output.ndim  # from the end, as broadcasting counts
        operands = [x for x in inputs if x.ndim >= -axis and x.shape[axis] == output.shape[axis]]
        vectors = []
        activations = []
        for x in operands:
            if x.id in self._weights:
                if math.prod(x.shape) == x.shape[axis]:
                    vectors.append(x)
            elif x.ndim == output.ndim:
                activations.append(self._parts_of(x))
        if not activations or len(activations) + len(vectors) < len(operands):
            return None
        parts = activations[0]
        if not self._merge(parts, activations[-1]):
            return None
        for vector in vectors:
            was_reshaped = vector.get_defining_op().name() != "builtin.parameter"
            stored_axis = 0 if was_reshaped else vector.ndim + axis
            self._add_span(Span(self._weights[vector.id], stored_axis, parts))
        return parts

    def _parts_of(self, value: Any) -> list[Part]:
        """Return an activation's channels. Those of an unknown origin form a new, locked group."""
        if value.id not in self._parts:
            width = max(1, value.shape[-1 if value.ndim == 3 else 1])  # a text's length is -1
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
        """Make the two the same channels if their parts line up. Return whether they do."""
        if self._layout(ours) != self._layout(theirs):
            return False
        for our, their in zip(ours, theirs, strict=True):
            self._merged.merge(our.group, their.group)
        return True

    def _layout(self, parts: list[Part]) -> list[tuple[int, int]]:
        return [(self._groups[part.group].width, part.repeat) for part in parts]


def _combined(groups: list[Group]) -> Group:
    causes = [group.locked_by for group in groups if group.locked_by]
    return Group(
        width=groups[0].width,
        filters=[source for group in groups for source in group.filters],
        blocks=math.lcm(*(group.blocks for group in groups)),
        locked_by=causes[0] if causes else None,
    )


def _keeps_channels(kind: str, x: Any, output: Any) -> bool:
    if kind in _SPATIAL:  # in a 3-D tensor of tokens, the channels come last
        return x.ndim != 3 and output.ndim != 3 and x.shape[:2] == output.shape[:2]
    return kind in _ELEMENTWISE


def _members(value: Any) -> list[Any]:
    """Return the tensors in a list of them, or a single tensor as a list of one."""
    source = value.get_defining_op()
    return list(source.operands_source()) if source.name() == "builtin.combine" else [value]
