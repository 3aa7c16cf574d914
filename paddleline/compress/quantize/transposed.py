"""ONNX Runtime has no integer kernel for a transposed convolution, so it becomes a plain one."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from paddleline.compress.quantize.onnx_rewrites import attributes, constants, readers, set_constants
from paddleline.models.onnx_graph import drop_unused, replace_nodes


def spell_out_transposed_convolutions(graph: onnx.GraphProto) -> None:
    """Each pixel of a stride's square gets channels of its own, and a shuffle puts it in place.

    A ReLU that follows moves before the shuffle, where it joins the convolution.
    """
    values, read_by = constants(graph), readers(graph)
    nodes, absorbed = [], set()
    for node in graph.node:
        if node.op_type == "ConvTranspose" and _is_plain(node, values):
            following = read_by[node.output[0]]
            chain = [node, *following] if [own.op_type for own in following] == ["Relu"] else [node]
            absorbed |= {own.output[0] for own in chain}
            nodes += _as_convolution(chain, values, graph)
        elif node.output[0] not in absorbed:
            nodes.append(node)
    if absorbed:
        replace_nodes(graph, nodes)
        drop_unused(graph)


def _is_plain(node: onnx.NodeProto, values: dict[str, np.ndarray]) -> bool:
    if not values.keys() >= {*node.input[1:]} or values[node.input[1]].ndim != 4:
        return False
    settings = attributes(node)
    kernel, strides = values[node.input[1]].shape[2:], settings.get("strides", [1, 1])
    is_square = len({*kernel}) == len({*strides}) == 1 and kernel[0] % strides[0] == 0
    is_dense = settings.get("group", 1) == max(settings.get("dilations", [1])) == 1
    return is_square and is_dense and not any(settings.get("output_padding", []))


def _as_convolution(
    chain: list[onnx.NodeProto], values: dict[str, np.ndarray], graph: onnx.GraphProto
) -> list[onnx.NodeProto]:
    first, name = chain[0], chain[0].name
    settings, filters = attributes(first), values[first.input[1]]
    inputs, outputs, side, _ = filters.shape
    stride = settings.get("strides", [1])[0]
    taps = side // stride
    bias = values[first.input[2]] if len(first.input) > 2 else np.zeros(outputs)
    by_pixel = filters.reshape(inputs, outputs, taps, stride, taps, stride)[:, :, ::-1, :, ::-1]
    weights = {
        f"{name}.filters": by_pixel.transpose(1, 3, 5, 0, 2, 4).reshape(-1, inputs, taps, taps),
        f"{name}.bias": bias.repeat(stride**2),
    }
    set_constants(graph, weights)

    window = {"kernel_shape": [taps] * 2, "pads": [taps - 1] * 4}
    steps: list[tuple[str, list[str], dict[str, Any]]] = [("Conv", [*weights], window)]
    steps += [("Relu", [], {})] * (chain[-1].op_type == "Relu")
    steps.append(("DepthToSpace", [], {"blocksize": stride, "mode": "CRD"}))
    top, left, bottom, right = settings.get("pads", [0] * 4)
    if top or left or bottom or right:
        ends = [-own if own else 2**31 for own in (bottom, right)]
        bounds = {f"{name}.starts": [top, left], f"{name}.ends": ends, f"{name}.axes": [2, 3]}
        graph.initializer.extend(numpy_helper.from_array(np.array(bounds[k]), k) for k in bounds)
        steps.append(("Slice", [*bounds], {}))
    tensors = [first.input[0], *(f"{name}.{kind}" for kind, *_ in steps[:-1]), chain[-1].output[0]]
    return [
        helper.make_node(kind, [x, *further], [y], f"{name}.{kind}", **options)
        for (kind, further, options), x, y in zip(steps, tensors, tensors[1:], strict=False)
    ]
