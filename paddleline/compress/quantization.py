"""Post-training INT8, in the one form that ONNX Runtime turns into fast integer kernels."""

from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization as ort

from paddleline.config.quantize import QuantizeParams
from paddleline.console import console, warn
from paddleline.data.cache import Cache
from paddleline.deploy.runtime import Runtime
from paddleline.errors import UserError
from paddleline.tasks.registry import TASKS
from paddleline.tasks.task import within_drop
from paddleline.threads import thread_limit

BATCH_SIZE = 8

# In the order tried. Percentiles give up rare large activations for finer steps among the rest.
CALIBRATIONS: dict[str, tuple[ort.CalibrationMethod, dict[str, Any]]] = {
    "minmax": (ort.CalibrationMethod.MinMax, {}),
    "percentile 99.999": (ort.CalibrationMethod.Percentile, {"CalibPercentile": 99.999}),
    "percentile 99.99": (ort.CalibrationMethod.Percentile, {"CalibPercentile": 99.99}),
}
# The pixels' normalization and the head stay in float: they cost little, and 8-bit logits tie.
_QUANTIZED_OPS = ["Conv", "Add", "Relu", "MaxPool", "GlobalAveragePool"]
_FLOAT_CONVOLUTIONS = {"Conv", "FusedConv", "NhwcFusedConv"}


@dataclass(frozen=True)
class Quantized:
    onnx: bytes
    calibration: str
    drop: float  # of the task's metric, on val


def quantize_within_drop(float_model: Path, data: Cache, params: QuantizeParams) -> Quantized:
    """The first calibration that loses at most `max_drop` on val or, failing that, the best."""
    attempts = []
    for attempt in _attempts(float_model, data, params):
        console.print(f"{attempt.calibration} calibration: {-attempt.drop:+.1%} on val")
        if within_drop(attempt.drop, params.max_drop):
            return attempt
        attempts.append(attempt)
    best = min(attempts, key=lambda attempt: attempt.drop)
    warn(f"INT8 loses {best.drop:.1%} on val, more than quantize.max_drop ({params.max_drop:.1%}).")
    return best


def _attempts(float_model: Path, data: Cache, params: QuantizeParams) -> Iterator[Quantized]:
    rules = data.info.preprocessing
    rows = np.random.default_rng(0).permutation(len(data.train))[: params.calibration_images]
    images = list(data.train.evaluation_batches(rules, BATCH_SIZE, rows.tolist()))
    reference = _measure(Runtime(float_model, thread_limit()), data)

    with TemporaryDirectory() as scratch:
        folded, int8, optimized = (Path(scratch, f"{n}.onnx") for n in ("folded", "int8", "run"))
        # This folds batch norm into the convolutions; without it INT8 is hardly faster.
        ort.quant_pre_process(float_model, folded, skip_symbolic_shape=True)
        for name, (method, options) in CALIBRATIONS.items():
            _quantize(folded, int8, _Reader(images), method, options, params.weight_bits)
            runtime = Runtime(int8, thread_limit(), optimized_copy=optimized)
            _require_integer_kernels(optimized)
            yield Quantized(int8.read_bytes(), name, reference - _measure(runtime, data))


class _Reader(ort.CalibrationDataReader):
    """Hands over one batch at a time, so that the calibrator never holds all activations."""

    def __init__(self, batches: list[np.ndarray]) -> None:
        self._batches = batches
        self.set_range(0, len(batches))

    def __len__(self) -> int:
        return len(self._batches)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._feeds = ({"images": batch} for batch in self._batches[start_index:end_index])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _quantize(
    source: Path,
    target: Path,
    reader: _Reader,
    method: ort.CalibrationMethod,
    options: dict[str, Any],
    weight_bits: int,
) -> None:
    graph = onnx.load(source).graph
    logits = {output.name for output in graph.output}
    with redirect_stdout(None):  # the calibrator narrates every batch
        ort.quantize_static(
            source,
            target,
            reader,
            quant_format=ort.QuantFormat.QDQ,
            op_types_to_quantize=_QUANTIZED_OPS,
            nodes_to_exclude=[node.name for node in graph.node if logits & set(node.output)],
            per_channel=True,
            reduce_range=weight_bits == 7,
            activation_type=ort.QuantType.QUInt8,  # signed activations miss the fast kernels
            weight_type=ort.QuantType.QInt8,
            calibrate_method=method,
            extra_options={"CalibStridedMinMax": 1, **options},
        )


def _require_integer_kernels(optimized: Path) -> None:
    nodes = onnx.load(optimized).graph.node
    if in_float := [node.name for node in nodes if node.op_type in _FLOAT_CONVOLUTIONS]:
        raise UserError(
            f"ONNX Runtime would run {in_float[0]} in float, so INT8 would not be faster. "
            "Remove this variant from branches.quantize."
        )


def _measure(runtime: Runtime, data: Cache) -> float:
    batches = data.val.evaluation_batches(data.info.preprocessing, BATCH_SIZE)
    logits = np.concatenate([runtime(images) for images in batches])
    return TASKS[data.info.task].measure(logits, data.val.labels)
