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
        self._last_reader[graph.output] = -1  # no node, so it is never freed

    def __call__(self, *given: paddle.Tensor) -> paddle.Tensor:
        if not self._learning:
            return self.forward(given, [])
        return _Step.apply(self, *given, *self._learned.values())

    def forward(self, given: Sequence[paddle.Tensor], tape: Tape) -> paddle.Tensor:
        tensors = dict(zip(self._inputs, given, strict=False)) | self._graph.weights
        values = {number: as_array(tensor) for number, tensor in tensors.items()}
        for operation, inputs, output in self._nodes:
            values[output], backward = operation(*(values[value] for value in inputs))
            if output in self._learning:
                tape.append((inputs, output, backward))
            for value in inputs:  # memory that is freed early is still in the cache when reused
                if self._last_reader[value] == output:
                    values.pop(value, None)
        # A copy, since the caller may change it in place while the tape still needs it.
        return as_tensor(values[self._graph.output]).clone()

    def backward(self, dy: paddle.Tensor, tape: Tape) -> list[paddle.Tensor | None]:
        """The gradients of the inputs, then those of the learned weights."""
        gradients = {self._graph.output: as_array(dy)}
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
    def forward(ctx: Any, program: Program, *given: paddle.Tensor) -> paddle.Tensor:
        ctx.program = program
        ctx.tape = []
        return program.forward(given, ctx.tape)

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        return tuple(ctx.program.backward(dy, ctx.tape))


def _added(gradient: Array, earlier: Array | None) -> Array:
    return gradient if earlier is None else combine(Algorithm.ADD, gradient, earlier)
