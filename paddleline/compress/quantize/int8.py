"""Post-training INT8, in the form that ONNX Runtime's fast CPU kernels take, or in TensorRT's."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnxruntime import quantization as ort

from paddleline.compress.quantize.equalization import equalize
from paddleline.compress.quantize.onnx_rewrites import (
    attributes,
    clip_before_hard_swishes,
    constants,
    fold_gate_slopes,
    input_names,
    nodes_around,
    readers,
    round_embeddings,
    spell_out_hard_sigmoids,
    unround_before_pads,
)
from paddleline.compress.quantize.rounding import feedback_by_weight, round_again
from paddleline.compress.quantize.transposed import spell_out_transposed_convolutions
from paddleline.data.tensors import Tensors, named
from paddleline.models.onnx_graph import WEIGHTED_OPS, drop_unused, output_nodes
from paddleline.models.runtime import cpu_session

# Percentiles and entropy give up rare large activations for finer steps among the rest.
CALIBRATIONS: dict[str, tuple[ort.CalibrationMethod, dict[str, Any]]] = {
    "minmax": (ort.CalibrationMethod.MinMax, {}),
    "percentile": (ort.CalibrationMethod.Percentile, {"CalibPercentile": 99.999}),
    "entropy": (ort.CalibrationMethod.Entropy, {}),
}
_OTHER_OPS = """Add Mul Relu Clip Sigmoid MaxPool AveragePool GlobalAveragePool Concat Split Reshape
    Transpose Resize Gather DepthToSpace""".split()
# TensorRT takes only zero points of 0 and float biases, and chooses its layers' outputs itself.
_FOR_TENSORRT = {
    "ActivationSymmetric": True,
    "QuantizeBias": False,
    "OpTypesToExcludeOutputQuantization": list(WEIGHTED_OPS),
}
_BATCHES_FOR_ROUNDING = 16
_INTEGER_KERNELS = {"QLinearConv", "QLinearMatMul", "MatMulIntegerToFloat", "QGemm"}
_FLOAT_CONVOLUTIONS = {"Conv", "FusedConv", "NhwcFusedConv"}


class Grid(NamedTuple):
    """The 256 values that an activation can take."""

    scale: float
    zero_point: int  # from 0 to 255, also where the integers are signed


class Quantizer:
    def __init__(
        self,
        float_model: Path,
        batches: Sequence[Tensors | np.ndarray],
        scratch: Path,
        weight_bits: int = 7,
        convolutions: Sequence[str] = (),
        float_nodes: Callable[[onnx.GraphProto], list[str]] = output_nodes,
        for_gpu: bool = False,
    ) -> None:
        """`convolutions` are their layers' names, in the order in which they run."""
        self.weight_bits = 8 if for_gpu else weight_bits
        self.for_gpu = for_gpu
        self._scratch = scratch
        self._convolutions = convolutions
        self._float_nodes = float_nodes
        # This folds batch norm into the convolutions; without it INT8 is hardly faster.
        ort.quant_pre_process(float_model, scratch / "folded.onnx", skip_symbolic_shape=True)
        self.model = onnx.load(scratch / "folded.onnx")
        self.batches = [named(batch, input_names(self.model.graph)) for batch in batches]
        for node in self.model.graph.node:
            node.name = node.name or node.output[0]
        spell_out_transposed_convolutions(self.model.graph)
        clip_before_hard_swishes(self.model.graph)
        if not for_gpu:
            spell_out_hard_sigmoids(self.model.graph)
        equalize(self.model, self.batches)
        self._feedback = feedback_by_weight(self.model, self.batches[:_BATCHES_FOR_ROUNDING])

    def layer_name(self, node: str) -> str:
        """The model's own name for a node, where that is known. The exporter only numbers them."""
        numbered = re.fullmatch(r"Conv\.(\d+)", node)
        if numbered and int(numbered[1]) < len(self._convolutions):
            return self._convolutions[int(numbered[1])]
        return node

    def quantize(
        self,
        calibration: str,
        in_float: Collection[str] = (),
        grids: Mapping[str, Grid] | None = None,
    ) -> onnx.ModelProto:
        """`in_float` names nodes to leave alone. With `grids` from training, those replace the
        calibration, and weights are rounded as they were there, each to its nearest."""
        method, options = CALIBRATIONS[calibration]
        source = self._scratch / "source.onnx"
        target = self._scratch / "target.onnx"
        onnx.save(self.model, source)
        # A transformer's residual stream has outliers, so only its matrix products are quantized.
        is_transformer = any(n.op_type == "LayerNormalization" for n in self.model.graph.node)
        others = [] if is_transformer or self.for_gpu else _OTHER_OPS
        overrides = {name: [self._override(grid)] for name, grid in (grids or {}).items()}
        with redirect_stdout(None):  # the calibrator narrates every batch
            ort.quantize_static(
                source,
                target,
                _Reader(self.batches),
                quant_format=ort.QuantFormat.QDQ,
                op_types_to_quantize=[*WEIGHTED_OPS, *others],
                nodes_to_exclude=[*in_float, *self.head()],
                per_channel=True,
                reduce_range=self.weight_bits == 7,
                # Signed activations miss the fast CPU kernels.
                activation_type=ort.QuantType.QInt8 if self.for_gpu else ort.QuantType.QUInt8,
                weight_type=ort.QuantType.QInt8,
                calibrate_method=method,
                extra_options={
                    "CalibStridedMinMax": 1,
                    "MatMulConstBOnly": True,
                    "OpTypesToExcludeOutputQuantization": ["MatMul"],
                    "TensorQuantOverrides": overrides,
                    **options,
                    **(_FOR_TENSORRT if self.for_gpu else {}),
                },
            )
        quantized = onnx.load(target)
        if not self.for_gpu:
            fold_gate_slopes(quantized.graph)
            unround_before_pads(quantized.graph)
            round_embeddings(quantized.graph)
        if not grids:
            round_again(quantized.graph, self.model.graph, self._feedback, self.weight_bits)
        drop_unused(quantized.graph)
        return quantized

    def _override(self, grid: Grid) -> dict[str, np.ndarray]:
        zero = np.array(0, np.int8) if self.for_gpu else np.array(grid.zero_point, np.uint8)
        return {"scale": np.array(grid.scale, np.float32), "zero_point": zero}

    def fragile_stem(self) -> list[str]:
        """The nodes around a hard swish after the first convolution, which every attempt spares.

        Some of its channels reach 50 while others carry their signal between -3 and 3, and unlike
        a ReLU's they cannot be evened out. In a MobileNetV3 they cause most of INT8's error.
        """
        graph = self.model.graph
        stem = next((node for node in graph.node if node.op_type == "Conv"), None)
        read_by = readers(graph)
        clips = read_by[stem.output[0]] if stem else []
        clipped = [node.output[0] for node in clips if node.name == f"{node.output[0]}.clip"]
        products = (node for name in clipped for node in read_by[name] if node.op_type == "Mul")
        swished = [node.output[0] for node in products if not node.name.endswith(".scale")]
        return nodes_around(graph, [*clipped, *swished])

    def head(self) -> list[str]:
        """The nodes that always stay in float. A head costs little, and 8-bit logits tie.

        On a GPU so do depthwise convolutions, whose uneven channels a symmetric grid would blur.
        """
        graph = self.model.graph
        grouped = [node.name for node in graph.node if attributes(node).get("group", 1) > 1]
        return self._float_nodes(graph) + (grouped if self.for_gpu else [])

    def kernels(self, quantized: onnx.ModelProto) -> tuple[int, int]:
        """How many layers the runtime really runs on integers, and how many convolutions not."""
        cpu_session(quantized.SerializeToString(), optimized_copy=self._scratch / "run.onnx")
        kinds = [node.op_type for node in onnx.load(self._scratch / "run.onnx").graph.node]
        on_integers = sum(kind in _INTEGER_KERNELS for kind in kinds)
        in_float = sum(kind in _FLOAT_CONVOLUTIONS for kind in kinds)
        return on_integers, in_float


def grids_of(quantized: onnx.ModelProto) -> dict[str, Grid]:
    """By the float graph's names. Activations that inherit another's grid are not listed."""
    values = constants(quantized.graph)

    def grid(scale: np.ndarray, zero: np.ndarray) -> Grid:
        return Grid(scale.item(), zero.item() - np.iinfo(zero.dtype).min)

    return {
        node.input[0]: grid(values[node.input[1]], values[node.input[2]])
        for node in quantized.graph.node
        if node.op_type == "QuantizeLinear" and node.input[1] == f"{node.input[0]}_scale"
    }


class _Reader(ort.CalibrationDataReader):
    """Hands over one batch at a time, so that the calibrator never holds all activations."""

    def __init__(self, batches: list[Tensors]) -> None:
        self._batches = batches
        self.set_range(0, len(batches))

    def __len__(self) -> int:
        return len(self._batches)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._feeds = iter(self._batches[start_index:end_index])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)
