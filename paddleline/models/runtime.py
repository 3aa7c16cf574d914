"""Runs an ONNX model. Calibration, evaluation, benchmarks and prediction all come here."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from paddleline.threads import thread_limit

RUNTIME = "onnxruntime"
RUNTIME_VERSION: str = onnxruntime.__version__

onnxruntime.set_default_logger_severity(3)  # errors only


def cpu_session(
    model: Path | bytes, threads: int | None = None, optimized_copy: Path | None = None
) -> onnxruntime.InferenceSession:
    """`optimized_copy` receives the graph as the runtime really runs it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or thread_limit()
    # Idle threads would otherwise spin on the cores that decoding, or another model, needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if optimized_copy:
        options.optimized_model_filepath = str(optimized_copy)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class Runtime:
    def __init__(self, model: Path | bytes, threads: int) -> None:
        self._session = cpu_session(model, threads)
        self._input = self._session.get_inputs()[0].name

    def __call__(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        logits: NDArray[np.float32] = self._session.run(None, {self._input: images})[0]
        return logits
