"""Where a classifier's ONNX file has its features."""

import onnx


def head_input(model: onnx.ModelProto) -> str:
    products = [node for node in model.graph.node if node.op_type in ("MatMul", "Gemm")]
    return str(products[-1].input[0])
