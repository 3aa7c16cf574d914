"""Decides where to prune. Plans are tried on inherited weights, and judged by how far their
outputs move from the whole model's, which is far less noisy than accuracy on a small val split."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import paddle
from paddle import Tensor

from paddleline.compress.prune.budget import Budget
from paddleline.compress.prune.pruner import Plan, Pruner, removable_blocks, whole_plan
from paddleline.compress.prune.recovery import on_batch_statistics
from paddleline.console import progress
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import concatenate
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.models.model import Model

SIZE_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9)
HARM_POWER = 1.7  # as fitted to ResNet18
RECOVERED = 0.5  # of the harm of fewer channels; not of that of fewer blocks or smaller inputs
BATCH_SIZE = 96
TEMPERATURE = 0.05  # at first, a plan that is 5% worse is taken about one time in three


@dataclass(frozen=True)
class _State:
    log_odds: np.ndarray
    shape: Plan  # its blocks and its input size


class Search:
    def __init__(
        self, pruner: Pruner, budget: Budget, val: BaseSplit, samples: int, kernels: Kernels
    ) -> None:
        self._pruner = pruner
        self._budget = budget
        self._kernels = kernels
        self._whole = whole_plan(pruner.model, pruner.channels)
        self._batches_for = cache(
            lambda rules: val.sample_inputs(rules, samples, rules.affordable(BATCH_SIZE))
        )
        self.divergence = cache(self._divergence)
        self._expected = self._outputs(pruner.cut(self._whole))

    def by_sensitivity(self) -> np.ndarray:
        """Halve each group alone. Its log-odds of being kept rise with its harm for the saving."""
        count = len(self._whole.widths)
        halves = self._budget.rounded(np.full(count, 0.5), 1)
        prices = np.full(count, np.nan)
        with progress("measuring sensitivity", count) as advance:
            for index, half in enumerate(halves):
                widths = tuple(half if i == index else w for i, w in enumerate(self._whole.widths))
                plan = replace(self._whole, widths=widths)
                saved = self._budget.usage(self._whole) - self._budget.usage(plan)
                if saved > 0:
                    prices[index] = math.log(max(self.divergence(plan), 1e-9) / saved)
                advance()
        if np.isnan(prices).all():
            return np.zeros(count)
        # Harm grows as a power of the share removed, so the best share goes as one of the price.
        log_odds = (prices - np.nanmedian(prices)) / (HARM_POWER - 1)
        return np.nan_to_num(log_odds, nan=10).clip(-3, 10)

    def anneal(self, log_odds: np.ndarray, trials: int, seed: int) -> tuple[np.ndarray, Plan]:
        """Simulated annealing over widths, residual blocks and the input size."""
        random = np.random.default_rng(seed)
        model = self._pruner.model
        blocks = removable_blocks(model)
        sizes = [*model.smaller_sizes(SIZE_SHARES), self._whole.size]
        starts = [_State(log_odds, replace(self._whole, size=size)) for size in reversed(sizes)]
        with progress("searching", trials) as advance:
            best = current = min(starts[:trials], key=self._energy)
            for trial in range(len(starts), trials):
                candidate = _mutated(current, blocks, sizes, random)
                tolerance = TEMPERATURE * (1 - trial / trials) * random.exponential()
                if self._energy(candidate) <= self._energy(current) + tolerance:
                    current = candidate
                best = min(best, current, key=self._energy)
                advance()
        return best.log_odds, best.shape

    def _energy(self, state: _State) -> float:
        plan = self._budget.widest(state.shape, state.log_odds)
        if not plan:
            return math.inf
        uncut = self.divergence(replace(plan, widths=self._whole.widths))
        return math.log(max(RECOVERED * uncut + (1 - RECOVERED) * self.divergence(plan), 1e-9))

    def _divergence(self, plan: Plan) -> float:
        outputs = self._outputs(self._pruner.cut(plan))
        value = float(self._pruner.model.divergence(outputs, self._expected))
        return value if math.isfinite(value) else math.inf

    def _outputs(self, model: Model) -> list[Tensor]:
        batches = self._batches_for(model.info.preprocessing)
        with accelerated(model, self._kernels):
            if self._pruner.reconstructs:  # so batch norm's statistics still hold
                return list(
                    map(paddle.to_tensor, concatenate(map(model.run_network, batches)).values())
                )
            with on_batch_statistics(model):
                by_batch = [model.outputs_for(inputs) for inputs in batches]
                return [paddle.concat(parts) for parts in zip(*by_batch, strict=True)]


def _mutated(
    state: _State, blocks: list[str], sizes: list[int], random: np.random.Generator
) -> _State:
    choice = random.random()
    shape = state.shape
    if choice < 0.2 and blocks:
        removed = shape.removed ^ {blocks[random.integers(len(blocks))]}
        return replace(state, shape=replace(shape, removed=removed))
    if choice > 0.9 and len(sizes) > 1:
        place = sizes.index(shape.size)
        neighbours = [sizes[i] for i in (place - 1, place + 1) if 0 <= i < len(sizes)]
        return replace(state, shape=replace(shape, size=int(random.choice(neighbours))))
    count = len(state.log_odds)
    moves = random.normal(0, 0.7, count) * (random.random(count) < 0.3)
    return replace(state, log_odds=state.log_odds + moves)
