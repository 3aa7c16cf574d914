"""A candidate network's ONNX files."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from paddleline.compress.quantize.int8 import Quantizer
from paddleline.data.tensors import Tensors
from paddleline.models.export import export_model
from paddleline.models.model import Model

PRECISIONS = ("fp32", "int8")


def graph_file(network_dir: Path, precision: str) -> Path:
    return network_dir / f"{precision}.onnx"


def write_graphs(model: Model, calibration: list[Tensors], network_dir: Path) -> None:
    network_dir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        exported = export_model(model, Path(scratch))
        quantizer = Quantizer(exported, calibration, Path(scratch), float_nodes=model.float_nodes)
        int8 = quantizer.quantize("minmax", quantizer.fragile_stem())
        for precision, graph in zip(PRECISIONS, (onnx.load(exported), int8), strict=True):
            onnx.save(graph, graph_file(network_dir, precision))
