"""Questions about an ONNX graph that export, INT8 and the tasks all ask."""

from collections.abc import Collection, Iterator
from typing import Any

WEIGHTED_OPS = ("Conv", "MatMul", "Gemm")


def last_weighted_node(graph: Any) -> Any:
    return [node for node in graph.node if node.op_type in WEIGHTED_OPS][-1]


def replace_nodes(graph: Any, nodes: list[Any]) -> None:
    copies = [type(node).FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:]
    graph.node.extend(copies)


def drop_unused(graph: Any) -> None:
    """ONNX Runtime warns of each constant that no output needs."""
    needed = {output.name for output in graph.output}
    for place, node in reversed(list(enumerate(graph.node))):
        if needed.intersection(node.output):
            needed.update(_read_by(node))
        else:
            del graph.node[place]
    needed.update(own.name for own in graph.input)
    for place, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.name not in needed:
            del graph.initializer[place]


def _read_by(node: Any) -> Iterator[str]:
    """The body of a Loop or an If may read any tensor around it."""
    yield from node.input
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner in attribute.g.node:
            yield from _read_by(inner)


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
