"""A model repository for NVIDIA's Triton server."""

import shutil
from pathlib import Path

import onnx

from paddleline.data.tensors import datatype_of
from paddleline.deploy.part import inference_part
from paddleline.models.info import ONNX_FILE, BaseModelInfo

MAX_BATCH = 64


def write_repository(bundle: Path, info: BaseModelInfo) -> None:
    folder = bundle / "triton" / "model"
    (folder / "1").mkdir(parents=True)
    shutil.copyfile(bundle / ONNX_FILE, folder / "1" / ONNX_FILE)
    graph = onnx.load(bundle / ONNX_FILE).graph
    outputs = [_described(tensor) for tensor in graph.output]
    labels = inference_part(info.task).output_labels(info)
    if labels:
        outputs[0] += ' label_filename: "labels.txt"'
        text = "".join(" ".join(name.splitlines()) + "\n" for name in labels)
        (folder / "labels.txt").write_text(text, encoding="utf-8")
    lines = [
        f'name: "{folder.name}"',
        'backend: "onnxruntime"',
        f"max_batch_size: {MAX_BATCH}",
        *(f"input {{ {_described(tensor)} }}" for tensor in graph.input),
        *(f"output {{ {output} }}" for output in outputs),
        "dynamic_batching {}",
    ]
    (folder / "config.pbtxt").write_text("\n".join(lines) + "\n")


def _described(tensor: onnx.ValueInfoProto) -> str:
    kind = tensor.type.tensor_type
    datatype = datatype_of(onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type))
    dims = [dimension.dim_value or -1 for dimension in kind.shape.dim[1:]]
    return f'name: "{tensor.name}" data_type: TYPE_{datatype} dims: {dims}'
