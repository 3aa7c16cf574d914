"""Under Paddle's launcher, on four devices: writes the errors of split batches' gradients."""

import json
import sys
from pathlib import Path

import numpy as np
import paddle
from cases import BATCH_SIZE, CASES, first_batch, objective_of, trial_of
from paddle import distributed

from paddleline.training.devices import use_device
from paddleline.training.layers import frozen, statistics_held
from paddleline.training.process_group import ALONE, ProcessGroup
from paddleline.training.step import TrainingStep


class Recording(TrainingStep):
    gradient = ()  # of every update

    def _update(self, phase, lr):
        if not self._overlaps:
            self._group.average_gradients(phase.learned)
        own = (tensor.grad.numpy().ravel() for tensor in phase.learned)
        self.gradient = np.concatenate([self.gradient, *own])


def with_real_statistics(trial):
    """Or a new network's activations would die away under frozen batch norm."""
    run = trial.new_run()
    with statistics_held(run.model), paddle.no_grad():
        for layer in run.model.sublayers():
            if hasattr(layer, "_momentum"):
                layer._momentum = 0.0
        run.model.outputs_for(first_batch(run).inputs)
    trial.start.set_weights(run.model.weights())


def loss_and_gradient(trial, group, accumulate):
    run = trial.new_run(accumulate=accumulate)
    with frozen(run.model, trial.statistics) as start_training:
        step = Recording(run.model, objective_of(run), run.params, group)
        start_training()
        loss = step(*first_batch(run, group.rank, group.size), 0, 0, BATCH_SIZE)
    return loss, step.gradient


distributed.init_parallel_env()
rank = distributed.get_rank()
pairs = [distributed.new_group(ranks) for ranks in ([0, 1], [2, 3])]
two, four = ProcessGroup.of(pairs[rank // 2]), ProcessGroup.of(distributed.new_group())
errors = {}
for case in sys.argv[1:] or CASES:
    trial = trial_of(case, Path(f"rank{rank}"))
    with_real_statistics(trial)
    use_device("sim")
    # The ranks share out the ways to split a batch.
    ways = [(four, 1), (two, 1 + rank // 2), (ALONE, 1 + 2 * (rank % 2))]
    outcomes = {
        f"{g.size} ranks of {parts} parts": loss_and_gradient(trial, g, parts) for g, parts in ways
    }
    everyones = []
    distributed.all_gather_object(everyones, outcomes)
    outcomes = {way: outcome for own in everyones for way, outcome in own.items()}
    loss, gradient = outcomes.pop("1 ranks of 1 parts")
    errors[case] = {
        way: [abs(own / loss - 1), float(np.linalg.norm(its - gradient) / np.linalg.norm(gradient))]
        for way, (own, its) in outcomes.items()
    }
if rank == 0:
    Path("errors.json").write_text(json.dumps(errors))
