"""Takes a model's weights back out of a bundle's Paddle Inference files.

Those number their parameters and name no layer, but list them in an order that the network fixes.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import paddle

from paddleline.errors import UserError
from paddleline.models.export import MAX_RELATIVE_ERROR
from paddleline.models.info import ONNX_FILE, PADDLE_FILES
from paddleline.models.model import Model, Weights
from paddleline.models.runtime import Runtime
from paddleline.models.tracing import inference_graph


def exported_parameters(bundle: Path) -> Weights:
    """In the program's order."""
    with TemporaryDirectory() as scratch:  # Paddle would unpickle a third file that lay beside them
        copies = [Path(shutil.copy(bundle / file, scratch)) for file in PADDLE_FILES]
        try:
            layer = paddle.jit.load(str(copies[0].with_suffix("")))
        except Exception:  # Paddle's messages are about its own internals
            raise UserError(f"{bundle / PADDLE_FILES[1]} is damaged. Copy it again.") from None
    values = {tensor.name: tensor.numpy() for tensor in layer.state_dict().values()}
    return {name: values[name] for name in _parameter_names(layer.program().global_block().ops)}


def restore(model: Model, parameters: Weights, bundle: Path) -> None:
    """Give them to a model of the bundle's description, which must then answer as that does."""
    graph = inference_graph(model)
    names = _parameter_names(graph.ops)
    if len(names) == len(parameters):
        pairs = zip(names, parameters.values(), strict=True)
        model.set_weights({graph.keys[name]: own for name, own in pairs if name in graph.keys})
        inputs = model.info.preprocessing.example_inputs(2)
        expected = Runtime(bundle / ONNX_FILE, 1)(inputs)
        error = np.abs(model.infer(inputs) - expected).max()
        if error <= MAX_RELATIVE_ERROR * np.abs(expected).max():
            return
    raise UserError(
        f"The weights in {bundle} do not give its answers. It is damaged, or its network's code "
        "has changed. Name the model's folder under results/models instead."
    )


def _parameter_names(ops: list[Any]) -> list[str]:
    return [op.attrs()["parameter_name"] for op in ops if op.name() == "builtin.parameter"]
