"""Finds the channels that must be removed together, from the model's traced graph.

Every activation's channels belong to a group. A convolution starts a new group, an addition merges
two, and an operation that is not understood here locks the groups that it touches.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import paddle
from scipy.cluster.hierarchy import DisjointSet

from paddleline.models.classifier import Classifier

_CHANNELWISE = {"relu", "pool2d"}


@dataclass
class ChannelGroup:
    width: int
    filters: list[str] = field(default_factory=list)  # the convolution weights that produce it
    slices: list[tuple[str, int]] = field(default_factory=list)  # every weight and axis it spans


def find_channel_groups(model: Classifier) -> list[ChannelGroup]:
    """The groups that can be narrowed safely, in the order of the graph."""
    twin = deepcopy(model)  # tracing rewrites the layers that it passes through
    twin.eval()
    keys = {tensor.name: key for key, tensor in twin.network.state_dict().items()}
    traced = paddle.jit.to_static(twin, input_spec=[model.input_spec(1)], full_graph=True)
    graph = _Graph(keys)
    for op in traced.forward.concrete_program.main_program.global_block().ops:
        graph.visit(op)
    return graph.groups()


class _Graph:
    def __init__(self, keys: dict[str, str]) -> None:
        self._keys = keys
        self._coupled = DisjointSet()  # of activations, by id
        self._locked: set[int] = set()
        self._filters: list[tuple[int, str, int]] = []  # activation, weight, width
        self._slices: list[tuple[int, str, int]] = []  # activation, weight, axis

    def visit(self, op: Any) -> None:
        kind = op.name().rpartition(".")[2].rstrip("_")
        inputs = [value for value in op.operands_source() if value.initialized()]
        outputs = [value for value in op.results() if value.initialized()]
        for value in outputs:
            self._coupled.add(value.id)
        weights = [key for value in inputs if (key := self._weight(value))]

        if kind == "conv2d" and weights and op.attrs()["groups"] == 1:
            self._slices += [(inputs[0].id, weights[0], 1), (outputs[0].id, weights[0], 0)]
            self._filters.append((outputs[0].id, weights[0], outputs[0].shape[1]))
        elif kind == "batch_norm":
            self._slices += [(inputs[0].id, key, 0) for key in weights]
            self._coupled.merge(inputs[0].id, outputs[0].id)
        elif kind == "matmul" and weights and inputs[0].ndim == 2:
            self._slices.append((inputs[0].id, weights[0], 0))
            self._locked.add(outputs[0].id)
        elif kind in _CHANNELWISE or (kind == "flatten" and _same_width(inputs[0], outputs[0])):
            self._coupled.merge(inputs[0].id, outputs[0].id)
        elif kind == "add" and inputs[0].shape == inputs[1].shape:
            for value in inputs:
                self._coupled.merge(value.id, outputs[0].id)
        else:
            self._locked.update(value.id for value in (*inputs, *outputs))

    def groups(self) -> list[ChannelGroup]:
        locked = {self._coupled[activation] for activation in self._locked}
        groups: dict[int, ChannelGroup] = {}
        for activation, key, width in self._filters:
            if (root := self._coupled[activation]) not in locked:
                groups.setdefault(root, ChannelGroup(width)).filters.append(key)
        for activation, key, axis in self._slices:
            if group := groups.get(self._coupled[activation]):
                group.slices.append((key, axis))
        return list(groups.values())

    def _weight(self, value: Any) -> str | None:
        source = value.get_defining_op()
        return self._keys.get(value.name) if source.name() == "builtin.parameter" else None


def _same_width(before: Any, after: Any) -> bool:
    return bool(before.shape[1] == after.shape[1])
