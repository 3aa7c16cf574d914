"""A model repository for NVIDIA's Triton server."""

import shutil
from pathlib import Path

import onnx

from paddleline.models.info import ONNX_FILE, ModelInfo

MAX_BATCH = 64


def write_repository(bundle: Path, info: ModelInfo) -> None:
    folder, size = bundle / "triton" / "model", info.preprocessing.size
    (folder / "1").mkdir(parents=True)
    shutil.copyfile(bundle / ONNX_FILE, folder / "1" / ONNX_FILE)
    (output,) = onnx.load(bundle / ONNX_FILE).graph.output
    width, labels = output.type.tensor_type.shape.dim[1].dim_value, ""
    if info.embedding is None:
        labels = ' label_filename: "labels.txt"'
        lines = (" ".join(name.splitlines()) + "\n" for name in info.classes)
        (folder / "labels.txt").write_text("".join(lines), encoding="utf-8")
    (folder / "config.pbtxt").write_text(
        f'name: "{folder.name}"\n'
        'backend: "onnxruntime"\n'
        f"max_batch_size: {MAX_BATCH}\n"
        f'input {{ name: "images" data_type: TYPE_UINT8 dims: [{size}, {size}, 3] }}\n'
        f'output {{ name: "{output.name}" data_type: TYPE_FP32 dims: [{width}]{labels} }}\n'
        "dynamic_batching {}\n"
    )
