"""`doctor --gpu`: trains, exports and runs each task on the devices, and compares with the CPU."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import numpy as np
import paddle

from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.deploy.runtimes import MAX_TENSORRT_BATCH, open_runtime, present_runtimes
from paddleline.models.export import export_model
from paddleline.models.model import Model
from paddleline.models.runtime import RUNTIME
from paddleline.training.checkpoints import Epoch
from paddleline.training.devices import device_kind, device_numbers, use_device
from paddleline.training.fit import training_events
from paddleline.training.precision import half_precisions
from paddleline.workspace.trial import Trial

# Relative errors of the losses. TF32 and half precision round, and training compounds that.
TOLERANCES = {"none": 0.03, "fp16": 0.15, "bf16": 0.3}
RUNTIME_TOLERANCE = 1e-3
CPU_PROCESSES = 2
_ON_A_GPU = ("cuda", "gpu", "tensorrt")


class Outcome(NamedTuple):
    task: str
    check: str
    error: float | None = None  # against the CPU
    samples_per_second: float = 0
    fault: str = ""


class _Check(NamedTuple):
    title: str
    run: Callable[[], tuple[float, float]]  # gives an `Outcome`'s two figures
    tolerance: float


def check_task(task: str) -> Iterator[Outcome]:
    """Without an accelerator, the CPU's fast kernels and processes stand in."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        for title, run, tolerance in _Checks(Trial.of(task, Path(scratch))):
            try:
                error, speed = run()
            except Exception as failure:  # the later checks may still tell something
                yield Outcome(task, title, fault=f"{type(failure).__name__}: {failure}".strip())
            else:
                fault = "" if error <= tolerance else f"The tolerance is {tolerance:g}."
                yield Outcome(task, title, error if speed else None, speed, fault)


class _Checks:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._bundle = Path("bundle")
        self._kind = device_kind("auto")
        self._numbers = device_numbers("auto")
        self._latest: Model = trial.start

    def __iter__(self) -> Iterator[_Check]:
        places = [f"{self._kind}:{number}" for number in self._numbers] or ["cpu"]
        use_device("auto")
        halves = half_precisions()
        expected, _ = self._train("cpu", device="cpu", kernels="stock")
        for place in places:
            yield self._training(f"training on {place}", expected, place)
        for amp in halves:
            yield self._training(f"training in {amp}", expected, places[0], amp=amp)
        yield _Check(f"export from {places[0]}", self._export, 0)
        if self._bundle.exists():
            yield from self._runtimes()
        processes = min(len(self._numbers) or CPU_PROCESSES, len(self._trial.data.train))
        if processes > 1:
            size = max(processes, self._trial.params.batch_size)
            # Unless it is frozen, batch norm sees only a process's own samples.
            shared = {"kernels": "stock", "freeze": self._trial.statistics, "batch_size": size}
            alone, _ = self._train("cpu", device="cpu", **shared)
            title = f"training on {processes} processes"
            yield self._training(title, alone, places[0], processes=processes, **shared)

    def _training(self, title: str, expected: np.ndarray, place: str, **changes: object) -> _Check:
        def run() -> tuple[float, float]:
            losses, speed = self._train(place, **changes)
            return _relative_error(losses, expected), speed

        return _Check(title, run, TOLERANCES[str(changes.get("amp", "none"))])

    def _train(self, place: str, **changes: object) -> tuple[np.ndarray, float]:
        """Each epoch's loss, and the samples a second."""
        paddle.set_device(place)
        run = self._trial.new_run(**changes)
        losses, ends = [], []
        for event in training_events(run):
            if isinstance(event, Epoch):
                losses.append(event.loss)
                ends.append(perf_counter())
        self._latest = run.model
        return np.array(losses), len(run.data.train) * (len(ends) - 1) / (ends[-1] - ends[0])

    def _export(self) -> tuple[float, float]:
        """It compares the file with the model by itself."""
        draft, settings = Path("draft"), ExportParams(runtime="onnxruntime")
        draft.mkdir()
        export_model(self._latest, draft)
        pack_bundle(draft, self._latest.info, self._trial.data.val, settings, draft, [])
        draft.rename(self._bundle)
        return 0, 0

    def _runtimes(self) -> Iterator[_Check]:
        bundle = open_bundle(self._bundle)
        inputs = bundle.model.preprocessing.example_inputs(MAX_TENSORRT_BATCH + 1)

        def run(name: str) -> tuple[float, float]:
            expected = open_runtime(RUNTIME, self._bundle, bundle, 1)(inputs)
            runtime = open_runtime(name, self._bundle, bundle, 1)
            outputs, started = runtime(inputs), perf_counter()
            runtime(inputs)
            return _relative_error(outputs, expected), len(outputs) / (perf_counter() - started)

        for name in present_runtimes(bundle):
            if name != RUNTIME and (self._kind == "gpu" or not name.endswith(_ON_A_GPU)):
                yield _Check(f"running in {name}", partial(run, name), RUNTIME_TOLERANCE)


def _relative_error(values: np.ndarray, expected: np.ndarray) -> float:
    return float(np.linalg.norm(values - expected) / np.linalg.norm(expected))
