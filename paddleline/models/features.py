"""What an exported model sees in a sample, as one row of numbers."""

from typing import Any

import numpy as np

from paddleline.data.tensors import Floats, Tensors
from paddleline.models.onnx_graph import WEIGHTED_OPS, ending_at, last_weighted_node
from paddleline.models.runtime import Runtime


def head_input(graph: Any) -> str:
    return str(last_weighted_node(graph).input[0])


def feature_tensor(model: Any, example: Tensors) -> str:
    """The head's input or, where the head reads a map, the widest map: the backbone's last."""
    nodes = (node for node in model.graph.node if node.op_type in WEIGHTED_OPS)
    names = list(dict.fromkeys(node.input[0] for node in nodes))
    seen = Runtime(ending_at(model, names).SerializeToString(), threads=1).run(example)
    last = seen[head_input(model.graph)]
    if last.ndim < 4 or last.shape[2:] == (1, 1):
        return head_input(model.graph)
    maps = [name for name in names if seen[name].ndim == 4 and seen[name].shape[2:] != (1, 1)]
    return str(max(reversed(maps), key=lambda name: seen[name].shape[1]))


def pooled(values: Floats) -> Floats:
    """Of a batch of one: the mean over any places, frames or tokens."""
    by_place = np.moveaxis(values, 1, -1) if values.ndim == 4 else values
    row: Floats = by_place.reshape(-1, by_place.shape[-1]).mean(0)
    return row
