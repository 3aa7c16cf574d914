"""Merges neighbouring operations, so that an activation makes fewer trips through memory."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice

from paddleline.kernels.graph import Graph, Node
from paddleline.kernels.layouts import Array, Shape
from paddleline.kernels.operations.convolution import Convolution
from paddleline.kernels.operations.elementwise import RELU, Activation, Arithmetic
from paddleline.kernels.operations.normalization import BatchNorm
from paddleline.kernels.operations.operation import Operation, Result
from paddleline.kernels.operations.product import Product


@dataclass(frozen=True)
class _Chain:
    """A convolution or product, and all that follows value by value. It has no backward pass."""

    host: Convolution | Product
    followers: tuple[tuple[Activation | Arithmetic | BatchNorm, int], ...] = ()  # and their inputs

    def __call__(self, x: Array, weight: Array, *others: Array) -> Result:
        rest, output = iter(others), self.host.output
        epilogues = (step.epilogue(output, *islice(rest, count)) for step, count in self.followers)
        return self.host(x, weight, [post_op for epilogue in epilogues for post_op in epilogue])


def fused(graph: Graph, learning: Collection[int]) -> list[Node]:
    """`learning` holds the values that need a gradient."""
    readers = Counter([graph.output, *(value for node in graph.nodes for value in node.inputs)])
    nodes: dict[int, Node] = {}
    for node in graph.nodes:
        # Either operand of a sum or product may be the one that flows on.
        for flowing in node.inputs[: 2 if isinstance(node.operation, Arithmetic) else 1]:
            shape, before = graph.shapes[node.output], nodes.get(flowing)
            if not before or readers[flowing] > 1 or graph.shapes[flowing] != shape:
                continue
            others = [value for value in node.inputs if value != flowing]
            merged = _rectified(before.operation, node.operation)
            if not merged and node.output not in learning:
                shapes = [graph.shapes[value] for value in others]
                merged = _chained(before.operation, node.operation, shapes)
            if merged:
                del nodes[flowing]
                node = Node(merged, (*before.inputs, *others), node.output)
                break
        nodes[node.output] = node
    return list(nodes.values())


def _rectified(first: Operation, second: Operation) -> Operation | None:
    if second == RELU and isinstance(first, BatchNorm | Arithmetic):
        return replace(first, relu=True)
    return None


def _chained(first: Operation, second: Operation, others: list[Shape]) -> Operation | None:
    chain = _Chain(first) if isinstance(first, Convolution | Product) else first
    if not isinstance(chain, _Chain):
        return None
    match second:
        case Activation():
            pass
        case BatchNorm(momentum=None) if isinstance(chain.host, Convolution):
            pass
        case Arithmetic() if others[0] in _quick_operands(chain.host):
            pass
        case _:
            return None
    return replace(chain, followers=(*chain.followers, (second, len(others))))


def _quick_operands(host: Convolution | Product) -> tuple[Shape, Shape]:
    shape = host.output.shape
    return shape, (1, shape[1], 1, 1) if isinstance(host, Convolution) else shape[-1:]
