"""Class activation maps (Zhou et al., 2016), read from a bundle's ONNX graph."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from paddleline.models.onnx_graph import nodes_between
from paddleline.models.runtime import cpu_session


def class_maps(model_file: Path, images: np.ndarray) -> np.ndarray | None:
    """Logits by image, row, column and class: each position goes through the head alone.

    There are none for a model that does not end in global pooling, or that pools one position.
    """
    model = onnx.load(model_file)
    pools = [node for node in model.graph.node if node.op_type.endswith("AveragePool")]
    if not pools or not len(images):
        return None
    pool = pools[-1]
    ends = [helper.make_empty_tensor_value_info(name) for name in (*pool.input, *pool.output)]
    model.graph.output.extend(ends)
    *_, features, pooled = cpu_session(model.SerializeToString()).run(None, {"images": images})
    if pooled.shape[2:] != (1, 1) or features.shape[2:] == (1, 1):
        return None
    del model.graph.output[1:]
    head = _downstream(model, pool.output[0])
    if not head:
        return None
    positions = features.transpose(0, 2, 3, 1)
    feed = {pool.output[0]: positions.reshape(-1, *pooled.shape[1:])}
    return np.reshape(cpu_session(head).run(None, feed)[0], (*positions.shape[:3], -1))


def _downstream(model: onnx.ModelProto, start: str) -> bytes | None:
    """The graph from `start` on, if it needs nothing else of the image."""
    graph = model.graph
    nodes = nodes_between(graph, [start], [graph.output[0].name])
    needed = {name for node in nodes for name in node.input}
    if "images" in needed:
        return None
    source = helper.make_tensor_value_info(start, onnx.TensorProto.FLOAT, None)
    weights = [tensor for tensor in graph.initializer if tensor.name in needed]
    head = helper.make_graph(nodes, "head", [source], graph.output, weights)
    versions = {"opset_imports": model.opset_import, "ir_version": model.ir_version}
    return bytes(helper.make_model(head, **versions).SerializeToString())
