"""Writes the lines of code at which the host waits for the device, in a step of each case."""

import json
import sys
import traceback
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import paddle
from cases import BATCH_SIZE, CASES, first_batch, objective_of, trial_of

from paddleline.training.devices import use_device
from paddleline.training.part import model_part

READS = "numpy item tolist cpu __bool__ __float__ __int__ __index__ __array__ __format__".split()
SHAPED_BY_VALUES = "nonzero masked_select unique unique_consecutive bincount".split()


@contextmanager
def noting_waits():
    waits, depth = [], 0

    def noted(function, is_wait):
        def call(*arguments, **options):
            nonlocal depth
            if not depth and is_wait(*arguments):
                ours = [f for f in traceback.extract_stack() if "/paddleline/" in f.filename][-1]
                if ours.name != "upload":
                    waits.append(f"{Path(ours.filename).name}: {ours.line}")
            depth += 1
            try:
                return function(*arguments, **options)
            finally:
                depth -= 1

        return call

    def is_on_device(tensor, *_):
        return not tensor.place.is_cpu_place()

    def is_by_mask(tensor, index, *_):
        indices = index if isinstance(index, tuple) else [index]
        return any(getattr(own, "dtype", None) == paddle.bool for own in indices)

    watched = [(paddle.Tensor, name, is_on_device) for name in READS]
    watched += [(paddle._C_ops, name, is_on_device) for name in SHAPED_BY_VALUES]
    watched += [(paddle.Tensor, "__getitem__", is_by_mask), (paddle, "to_tensor", lambda *_: True)]
    with ExitStack() as patches:
        for owner, name, is_wait in watched:
            patches.enter_context(patch.object(owner, name, noted(getattr(owner, name), is_wait)))
        yield waits


def waits_in_a_step(trial, **changes):
    run = trial.new_run(**changes)
    step = model_part(run.model.info.task).step_class(run.model, objective_of(run), run.params)
    batch = first_batch(run)
    step.learn(*batch, 1e-3, 0, BATCH_SIZE)  # which makes the optimizer's state
    with noting_waits() as waits:
        step.learn(*batch, 1e-3, 1, BATCH_SIZE)
    return waits


# No kernel here takes fp16, so only the loss scale is real.
in_float = {"conv2d", "depthwise_conv2d", "matmul", "matmul_v2", "max_pool2d_with_index"}
paddle.amp.auto_cast = partial(paddle.amp.auto_cast, custom_black_list=in_float)
found = {}
for case in sys.argv[1:] or CASES:
    trial = trial_of(case, Path())
    use_device("sim")
    found[case] = {
        "float": waits_in_a_step(trial),
        "fp16": waits_in_a_step(trial, amp="fp16", accumulate=2),
    }
Path("waits.json").write_text(json.dumps(found))
