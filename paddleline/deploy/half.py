"""A float model in fp16, for GPUs. Its inputs and outputs keep their types."""

from pathlib import Path

import onnx

from paddleline.deploy.runtimes import FP16_FILE
from paddleline.models.info import ONNX_FILE
from paddleline.models.onnx_graph import nodes_from_last_layers


def write_fp16(folder: Path) -> None:
    from onnxruntime.quantization import quant_pre_process
    from onnxruntime.transformers import float16
    from onnxruntime.transformers.onnx_model import OnnxModel

    file = folder / FP16_FILE
    quant_pre_process(folder / ONNX_FILE, file, skip_symbolic_shape=True)  # folds batch norm
    model = onnx.load(file)
    graph = model.graph
    for node in graph.node:
        node.name = node.name or node.output[0]
    # fp16 would move a box by a pixel, and overflows in a variance or an area.
    grids = [node.input[1] for node in graph.node if node.op_type == "GridSample"]
    last = nodes_from_last_layers(graph, [*(output.name for output in graph.output), *grids])
    half = float16.convert_float_to_float16(
        model,
        keep_io_types=True,
        op_block_list=[*float16.DEFAULT_OP_BLOCK_LIST, "LayerNormalization", "GridSample"],
        node_block_list=last,
    )
    _skip_round_trips(half.graph)
    whole = OnnxModel(half)
    whole.topological_sort()
    whole.prune_graph()
    onnx.save(whole.model, file)


def _skip_round_trips(graph: onnx.GraphProto) -> None:
    """The converter casts to fp16 and back between any two nodes that it leaves in float32."""

    def casts_to(dtype: int) -> dict[str, str]:
        casts = (node for node in graph.node if node.op_type == "Cast" and "_cast" in node.name)
        return {node.output[0]: node.input[0] for node in casts if node.attribute[0].i == dtype}

    halved, widened = casts_to(onnx.TensorProto.FLOAT16), casts_to(onnx.TensorProto.FLOAT)
    for node in graph.node:
        if node.output[0] in widened and node.input[0] in halved:
            node.input[0] = halved[node.input[0]]
            node.op_type = "Identity"
            del node.attribute[:]
