"""Questions about an ONNX graph that export, INT8 and the tasks all ask."""

from collections.abc import Collection
from typing import Any

WEIGHTED_OPS = ("Conv", "MatMul", "Gemm")


def last_weighted_node(graph: Any) -> Any:
    return [node for node in graph.node if node.op_type in WEIGHTED_OPS][-1]


def replace_nodes(graph: Any, nodes: list[Any]) -> None:
    copies = [type(node).FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:]
    graph.node.extend(copies)


def output_nodes(graph: Any) -> list[str]:
    """The names of the nodes that write its outputs."""
    outputs = {output.name for output in graph.output}
    return [node.name for node in graph.node if outputs.intersection(node.output)]


def nodes_from_last_layers(graph: Any, ends: Collection[str]) -> list[str]:
    """The names of the last layers with weights before the tensors `ends`, and all in between."""
    needed = set(ends)
    constants = {tensor.name for tensor in graph.initializer}
    names = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            names.append(node.name)
            has_weights = node.op_type in WEIGHTED_OPS and node.input[1] in constants
            if not has_weights and node.op_type != "Shape":
                needed.update(node.input)
    return names[::-1]


def ending_at(model: Any, ends: Collection[str]) -> Any:
    """A copy of the model, with the float tensors `ends` as its outputs."""
    copy = type(model).FromString(model.SerializeToString())
    replace_nodes(copy.graph, nodes_between(copy.graph, (), ends))
    del copy.graph.output[:]
    for name in ends:
        copy.graph.output.add(name=name)
    return copy


def nodes_between(graph: Any, starts: Collection[str], ends: Collection[str]) -> list[Any]:
    """In order, the nodes that compute the tensors `ends` once `starts` are given."""
    needed = set(ends) - set(starts)
    nodes = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(set(node.input) - set(starts))
            nodes.append(node)
    return nodes[::-1]
