"""Runs a graph forward and backward, as a single step of Paddle's autograd."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import paddle
from paddle.autograd import PyLayer

from paddleline.kernels.fusion import fused
from paddleline.kernels.graph import Graph
from paddleline.kernels.layouts import Array
from paddleline.kernels.onednn import Algorithm
from paddleline.kernels.operations.elementwise import combine
from paddleline.kernels.operations.operation import Backward
from paddleline.kernels.tensors import as_array, as_tensor

Tape = list[tuple[tuple[int, ...], int, Backward]]  # each node's inputs, output and backward pass


class Program:
    def __init__(self, graph: Graph, inputs_learn: Sequence[bool]) -> None:
        self._graph = graph
        self._inputs = range(len(inputs_learn))
        trainable = {n: weight for n, weight in graph.weights.items() if not weight.stop_gradient}
        self._learned = trainable if paddle.is_grad_enabled() else {}
        # The values that need a gradient.
        self._learning = {*self._learned, *compress(self._inputs, inputs_learn)}
        for node in graph.nodes:
            if self._learning.intersection(node.inputs):
                self._learning.add(node.output)
        self._nodes = fused(graph, self._learning)
        self._last_reader = {value: node.output for node in self._nodes for value in node.inputs}
        self._last_reader |= dict.fromkeys(graph.outputs, -1)  # no node, so they are never freed

    def __call__(self, *given: paddle.Tensor) -> paddle.Tensor | list[paddle.Tensor]:
        if self._learning:
            outputs = _Step.apply(self, *given, *self._learned.values())
        else:
            outputs = self.forward(given, [])
        listed = paddle.utils.flatten(outputs)  # a PyLayer unwraps a lone output
        return listed if self._graph.gives_list else listed[0]

    def forward(self, given: Sequence[paddle.Tensor], tape: Tape) -> tuple[paddle.Tensor, ...]:
        tensors = dict(zip(self._inputs, given, strict=False)) | self._graph.weights
        values = {number: as_array(tensor) for number, tensor in tensors.items()}
        for operation, inputs, output in self._nodes:
            values[output], backward = operation(*(values[value] for value in inputs))
            if output in self._learning:
                tape.append((inputs, output, backward))
            for value in inputs:  # memory that is freed early is still in the cache when reused
                if self._last_reader[value] == output:
                    values.pop(value, None)
        # Copies, since the caller may change one in place while the tape still needs it.
        return tuple(as_tensor(values[output]).clone() for output in self._graph.outputs)

    def backward(self, given: Sequence[paddle.Tensor], tape: Tape) -> list[paddle.Tensor | None]:
        """From the outputs' gradients to those of the inputs, and then of the learned weights."""
        gradients: dict[int, Array] = {}
        for output, dy in zip(self._graph.outputs, given, strict=True):
            gradients[output] = _added(as_array(dy), gradients.get(output))
        while tape:
            inputs, output, backward = tape.pop()
            if output not in gradients:
                continue
            wanted = [value in self._learning for value in inputs]
            found = backward(gradients.pop(output), wanted)
            for value, gradient in zip(inputs, found, strict=True):
                if gradient is not None and value in self._learning:
                    gradients[value] = _added(gradient, gradients.get(value))
        asked = *self._inputs, *self._learned
        return [as_tensor(gradients[n]) if n in gradients else None for n in asked]


class _Step(PyLayer):
    @staticmethod
    def forward(ctx: Any, program: Program, *given: paddle.Tensor) -> tuple[paddle.Tensor, ...]:
        ctx.program = program
        ctx.tape = []
        return program.forward(given, ctx.tape)

    @staticmethod
    def backward(ctx: Any, *gradients: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        return tuple(ctx.program.backward(gradients, ctx.tape))


def _added(gradient: Array, earlier: Array | None) -> Array:
    return gradient if earlier is None else combine(Algorithm.ADD, gradient, earlier)
