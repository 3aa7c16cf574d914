"""Runs an ONNX model. Calibration, evaluation, benchmarks and prediction all come here."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from paddleline.data.tensors import Tensors, concatenate, first_of, named, sample_count, take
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


class Runner(ABC):
    """A model that is loaded in some runtime. It serves one thread."""

    input_names: Sequence[str]

    @abstractmethod
    def run(self, inputs: Tensors) -> Tensors: ...

    def __call__(self, inputs: Tensors | np.ndarray) -> np.ndarray:
        """The first output alone."""
        return first_of(self.run(named(inputs, self.input_names)))


class InParts(Runner):
    """For an engine that was built for batches up to some size."""

    def __init__(self, runner: Runner, most: int) -> None:
        self.input_names = runner.input_names
        self._runner = runner
        self._most = most

    def run(self, inputs: Tensors) -> Tensors:
        if sample_count(inputs) <= self._most:
            return self._runner.run(inputs)
        starts = range(0, sample_count(inputs), self._most)
        parts = (take(inputs, slice(start, start + self._most)) for start in starts)
        return concatenate(map(self._runner.run, parts))


class SessionRunner(Runner):
    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session
        self.input_names = [tensor.name for tensor in session.get_inputs()]
        self._output_names = [tensor.name for tensor in session.get_outputs()]

    def run(self, inputs: Tensors) -> Tensors:
        return dict(zip(self._output_names, self._session.run(None, inputs), strict=True))


class Runtime(SessionRunner):
    def __init__(self, model: Path | bytes, threads: int) -> None:
        super().__init__(cpu_session(model, threads))
