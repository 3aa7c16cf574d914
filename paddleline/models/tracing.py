"""A model as a static graph."""

import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import paddle
from paddle import Tensor, nn
from paddle.jit.dy2static import program_translator

from paddleline.models.model import Model

warnings.filterwarnings("ignore", "Tensor do not have 'place' interface")
# This step only renumbers the lines in each operation's call stack. It splits a frame at commas,
# so it fails wherever the workspace or the environment has a comma in its path.
program_translator.update_op_callstack_with_origin_info = lambda program: program


class Graph(NamedTuple):
    ops: list[Any]
    outputs: list[Any]
    keys: dict[str, str]  # our key for each parameter's name in the graph
    owner: object  # the operations live only as long as this does


class _WithListedInputs(nn.Layer):
    """Paddle cannot trace a function of `*inputs`, but it can trace one of a list."""

    def __init__(self, model: Model, everything: bool = False) -> None:
        super().__init__()
        self.model = deepcopy(model)  # tracing rewrites the layers that it passes through
        self._everything = everything

    def forward(self, inputs: list[Tensor]) -> Tensor | list[Tensor]:
        return self.model.all_outputs(*inputs) if self._everything else self.model(*inputs)


def traced(forward: Callable[..., Any], specs: Sequence[Any]) -> Any:
    return paddle.jit.to_static(forward, specs, full_graph=True)


def inference_layer(model: Model) -> nn.Layer:
    twin = _WithListedInputs(model)
    twin.eval()
    return traced(twin, [model.input_specs()])


def training_graph(model: Model) -> Graph:
    """With the auxiliary heads, which inference leaves out."""
    twin = _WithListedInputs(model, everything=True)
    twin.train()
    return _graph(twin, model)


def inference_graph(model: Model) -> Graph:
    twin = _WithListedInputs(model)
    twin.eval()
    return _graph(twin, model)


def _graph(twin: _WithListedInputs, model: Model) -> Graph:
    keys = {tensor.name: key for key, tensor in twin.model.network.state_dict().items()}
    program = traced(twin.forward, [model.input_specs(2)]).concrete_program
    return Graph(
        program.main_program.global_block().ops,
        paddle.utils.flatten(program.outputs),
        keys,
        program,
    )
