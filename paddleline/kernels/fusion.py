"""Merges neighbouring operations, so that an activation makes fewer trips through memory."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from paddleline.kernels.graph import Graph, Node
from paddleline.kernels.layouts import Array, Shape
from paddleline.kernels.onednn import Algorithm, PostOp
from paddleline.kernels.operations.convolution import Convolution
from paddleline.kernels.operations.elementwise import RELU, Activation, Arithmetic, summed_to
from paddleline.kernels.operations.normalization import BatchNorm, InstanceNorm
from paddleline.kernels.operations.operation import Operation, Result
from paddleline.kernels.operations.product import Product


@dataclass(frozen=True)
class _Chain:
    """A convolution or product with elementwise operations as its post-ops. Inference only."""

    host: Convolution | Product
    # Each with the number of further inputs that it takes.
    followers: tuple[tuple[Activation | Arithmetic | BatchNorm, int], ...] = ()

    def __call__(self, x: Array, weight: Array, *others: Array) -> Result:
        remaining = iter(others)
        epilogue: list[tuple[PostOp, Array | None]] = []
        for follower, count in self.followers:
            epilogue += follower.epilogue(self.host.output, *islice(remaining, count))
        return self.host(x, weight, epilogue)


@dataclass(frozen=True)
class _Biased:
    """A convolution that adds its own bias. Unlike a chain, it has a backward pass."""

    host: Convolution

    def __call__(self, x: Array, weight: Array, bias: Array) -> Result:
        y, host_backward = self.host(x, weight, bias=bias.reshape(-1))
        shape = bias.shape

        def backward(dy: Array, wanted: Sequence[bool]) -> tuple[Array | None, ...]:
            dbias = summed_to(dy, shape) if wanted[2] else None
            return *host_backward(dy, wanted[:2]), dbias

        return y, backward


def fused(graph: Graph, learning: Collection[int]) -> list[Node]:
    """Return the nodes after merging. `learning` holds the values that need a gradient."""
    readers = Counter(value for node in graph.nodes for value in node.inputs)
    readers.update(graph.outputs)
    nodes: dict[int, Node] = {}  # by their output
    for node in graph.nodes:
        # A sum or product is commutative, so it can merge with the producer of either operand.
        candidates = node.inputs[:2] if isinstance(node.operation, Arithmetic) else node.inputs[:1]
        for link in candidates:
            producer = nodes.get(link)
            if not producer or readers[link] > 1 or graph.shapes[link] != graph.shapes[node.output]:
                continue
            others = [value for value in node.inputs if value != link]
            merged = _with_relu(producer.operation, node.operation)
            if not merged:
                merge = _with_bias if node.output in learning else _chained
                shapes = [graph.shapes[value] for value in others]
                merged = merge(producer.operation, node.operation, shapes)
            if merged:
                del nodes[link]
                node = Node(merged, (*producer.inputs, *others), node.output)
                break
        nodes[node.output] = node
    return list(nodes.values())


def _with_relu(first: Operation, second: Operation) -> Operation | None:
    if second == RELU and isinstance(first, BatchNorm | InstanceNorm | Arithmetic):
        return replace(first, relu=True)
    return None


def _with_bias(first: Operation, second: Operation, others: list[Shape]) -> Operation | None:
    if not isinstance(first, Convolution) or second != Arithmetic(Algorithm.ADD):
        return None
    _, channels, *size = first.output.shape
    # On a 1x1 map, a convolution without a bias has a faster route.
    if size == [1, 1] or others != [(1, channels, 1, 1)]:
        return None
    return _Biased(first)


def _chained(first: Operation, second: Operation, others: list[Shape]) -> Operation | None:
    chain = _Chain(first) if isinstance(first, Convolution | Product) else first
    if not isinstance(chain, _Chain):
        return None
    match second:
        case Activation():
            pass
        case BatchNorm(momentum=None) if isinstance(chain.host, Convolution):
            pass
        case Arithmetic() if others[0] in _fast_operand_shapes(chain.host):
            pass
        case _:
            return None
    return replace(chain, followers=(*chain.followers, (second, len(others))))


def _fast_operand_shapes(host: Convolution | Product) -> tuple[Shape, Shape]:
    """A binary post-op is fast with an operand of the full shape, or with one value per channel."""
    shape = host.output.shape
    per_channel = (1, shape[1], 1, 1) if isinstance(host, Convolution) else shape[-1:]
    return shape, per_channel
