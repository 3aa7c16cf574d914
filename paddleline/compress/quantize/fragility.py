"""Finds the layers that INT8 harms most."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import helper, numpy_helper

from paddleline.compress.quantize.int8 import Grid
from paddleline.compress.quantize.onnx_rewrites import input_names, replace_nodes
from paddleline.data.tensors import Tensors, named
from paddleline.models.runtime import cpu_session


def harm_by_activation(
    model: onnx.ModelProto, grids: Mapping[str, Grid], inputs: Tensors | np.ndarray
) -> dict[str, float]:
    """How far the outputs move when each activation alone is put on its grid. The worst first."""
    session = cpu_session(_switchable(model, grids).SerializeToString())

    feed = named(inputs, input_names(model.graph))

    def outputs(rounded: str | None) -> np.ndarray:
        switches = {f"{name}.switch": np.array(name == rounded) for name in grids}
        return np.concatenate([output.ravel() for output in session.run(None, feed | switches)])

    exact = outputs(None)
    harm = {name: float(np.square(outputs(name) - exact).mean()) for name in grids}
    return dict(sorted(harm.items(), key=lambda item: -item[1]))


def _switchable(model: onnx.ModelProto, grids: Mapping[str, Grid]) -> onnx.ModelProto:
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    graph = copy.graph
    nodes = []
    for node in graph.node:
        nodes.append(node)
        for place, name in enumerate(list(node.output)):
            if name not in grids:
                continue
            exact, steps, rounded, scale, zero, switch = (
                f"{name}.{part}" for part in ("exact", "steps", "rounded", "s", "z", "switch")
            )
            node.output[place] = exact
            graph.initializer.append(numpy_helper.from_array(np.array(grids[name][0], "f4"), scale))
            graph.initializer.append(numpy_helper.from_array(np.array(grids[name][1], "u1"), zero))
            graph.input.append(helper.make_tensor_value_info(switch, onnx.TensorProto.BOOL, []))
            nodes += [
                helper.make_node("QuantizeLinear", [exact, scale, zero], [steps]),
                helper.make_node("DequantizeLinear", [steps, scale, zero], [rounded]),
                helper.make_node("Where", [switch, rounded, exact], [name]),
            ]
    replace_nodes(graph, nodes)
    return copy
