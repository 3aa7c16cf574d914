"""`doctor --gpu`: really runs each step of the device path, and says which of them work."""

from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from paddleline.config.tasks import DEFAULT_TASK, task_module
from paddleline.console import console
from paddleline.deploy.bundle import Bundle, open_bundle
from paddleline.deploy.runtimes import MAX_TENSORRT_BATCH, open_runtime, present_runtimes
from paddleline.models.runtime import RUNTIME
from paddleline.training.devices import gpu_count
from paddleline.training.trial_run import Check, Trial, training_checks
from paddleline.workspace.checkup import Finding

RUNTIME_TOLERANCE = 1e-3  # which TF32 would miss
_ON_A_GPU = ("cuda", "gpu", "tensorrt")


def device_check() -> Iterator[Finding]:
    console.quiet = True
    with TemporaryDirectory() as scratch, chdir(scratch):
        trial = task_module(DEFAULT_TASK, "commands.trial").tiny_trial(Path(scratch))
        bundle = Path(scratch, "bundle")
        for check in chain(training_checks(trial, bundle), _runtime_checks(trial, bundle)):
            try:
                error = check.error()
            except Exception as failure:  # the later checks may still tell something
                yield Finding(check.title, f"{type(failure).__name__}: {failure}".strip(), True)
            else:
                text = f"differs from the CPU by {error:.1g}" if error else "as on the CPU"
                yield Finding(check.title, text, is_fault=not error <= check.tolerance)
    console.quiet = False


def _runtime_checks(trial: Trial, folder: Path) -> Iterator[Check]:
    if not folder.exists():
        return
    Bundle(model=trial.new_model().info).seal(folder)
    bundle = open_bundle(folder)
    inputs = bundle.model.preprocessing.example_inputs(MAX_TENSORRT_BATCH + 1)

    def error(name: str, gpu: int) -> float:
        expected = open_runtime(RUNTIME, folder, bundle, 1)(inputs)
        outputs = open_runtime(name, folder, bundle, 1, gpu)(inputs)
        return float(np.abs(outputs - expected).max() / np.abs(expected).max())

    for name in present_runtimes(bundle):
        if name.endswith(_ON_A_GPU):
            for gpu in range(gpu_count("auto")):
                yield Check(f"{name} on gpu:{gpu}", partial(error, name, gpu), RUNTIME_TOLERANCE)
        elif name != RUNTIME:
            yield Check(f"running in {name}", partial(error, name, 0), RUNTIME_TOLERANCE)
