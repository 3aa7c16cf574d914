"""A model as a static graph."""

import warnings
from copy import deepcopy
from typing import Any, NamedTuple

import paddle

from paddleline.models.model import Model

warnings.filterwarnings("ignore", "Tensor do not have 'place' interface")


class Graph(NamedTuple):
    ops: list[Any]
    outputs: list[Any]
    keys: dict[str, str]  # our key for each parameter's name in the graph
    owner: object  # the operations live only as long as this does


def inference_layer(model: Model) -> paddle.nn.Layer:
    twin = deepcopy(model)  # tracing rewrites the layers that it passes through
    twin.eval()
    return paddle.jit.to_static(twin, model.input_specs(), full_graph=True)


def training_graph(model: Model) -> Graph:
    """With the auxiliary heads, which inference leaves out."""
    twin = deepcopy(model)
    twin.train()
    keys = {tensor.name: key for key, tensor in twin.network.state_dict().items()}
    traced = paddle.jit.to_static(twin.all_outputs, model.input_specs(2), full_graph=True)
    program = traced.concrete_program
    return Graph(
        program.main_program.global_block().ops,
        paddle.utils.flatten(program.outputs),
        keys,
        program,
    )
