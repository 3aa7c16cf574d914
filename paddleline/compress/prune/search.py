"""Decides where to prune. Plans are tried on inherited weights, and judged by how far their
outputs move from the whole model's, which is far less noisy than accuracy on a small val split."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import paddle

from paddleline.compress.budget import Budget
from paddleline.compress.recovery import on_batch_statistics
from paddleline.compress.surgery import Plan, Surgeon, other_sizes, removable_blocks, whole_plan
from paddleline.config.fit import Kernels
from paddleline.console import progress
from paddleline.data.cache import PackedSplit
from paddleline.kernels.accelerate import accelerated
from paddleline.models.classifier import Classifier
from paddleline.training.tasks import TRAINING

SIZE_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9)
HARM_POWER = 1.7  # as fitted to ResNet18
RECOVERED = 0.5  # of the harm of fewer channels; not of that of fewer blocks or pixels
TEMPERATURE = 0.05  # at first, a plan that is 5% worse is taken about one time in three


@dataclass(frozen=True)
class _Genes:
    leanings: np.ndarray
    shape: Plan  # its blocks and its image size


class Search:
    def __init__(
        self, surgeon: Surgeon, budget: Budget, val: PackedSplit, images: int, kernels: Kernels
    ) -> None:
        self._surgeon, self._budget, self._kernels = surgeon, budget, kernels
        self._whole = whole_plan(surgeon.model, surgeon.channels)
        self._images = images
        self._views = cache(val.sample_views)
        self.divergence = cache(self._divergence)
        self._expected = self._outputs(surgeon.cut(self._whole))

    def by_sensitivity(self) -> np.ndarray:
        """Halve each group alone. Those whose harm is small for what they save lean to go."""
        count = len(self._whole.widths)
        halves = self._budget.rounded(np.full(count, 0.5), 1)
        prices = np.full(count, np.nan)
        with progress("measuring sensitivity", count) as advance:
            for index, half in enumerate(halves):
                widths = tuple(half if i == index else w for i, w in enumerate(self._whole.widths))
                plan = replace(self._whole, widths=widths)
                if (saved := self._budget.usage(self._whole) - self._budget.usage(plan)) > 0:
                    prices[index] = math.log(max(self.divergence(plan), 1e-9) / saved)
                advance()
        if np.isnan(prices).all():
            return np.zeros(count)
        # Harm grows as a power of the share removed, so the best share goes as one of the price.
        leanings = (prices - np.nanmedian(prices)) / (HARM_POWER - 1)
        return np.nan_to_num(leanings, nan=10).clip(-3, 10)

    def anneal(self, leanings: np.ndarray, trials: int, seed: int) -> tuple[np.ndarray, Plan]:
        """Simulated annealing over widths, residual blocks and the image size."""
        random, model = np.random.default_rng(seed), self._surgeon.model
        blocks = removable_blocks(model)
        sizes = [*other_sizes(model, SIZE_SHARES), self._whole.size]
        starts = [_Genes(leanings, replace(self._whole, size=size)) for size in reversed(sizes)]
        with progress("searching", trials) as advance:
            best = current = min(starts[:trials], key=self._energy)
            for trial in range(len(starts), trials):
                candidate = _mutated(current, blocks, sizes, random)
                tolerance = TEMPERATURE * (1 - trial / trials) * random.exponential()
                if self._energy(candidate) <= self._energy(current) + tolerance:
                    current = candidate
                best = min(best, current, key=self._energy)
                advance()
        return best.leanings, best.shape

    def _energy(self, genes: _Genes) -> float:
        if not (plan := self._budget.widest(genes.shape, genes.leanings)):
            return math.inf
        uncut = self.divergence(replace(plan, widths=self._whole.widths))
        return math.log(max(RECOVERED * uncut + (1 - RECOVERED) * self.divergence(plan), 1e-9))

    def _divergence(self, plan: Plan) -> float:
        distill = TRAINING[self._surgeon.model.info.task].distill
        value = float(distill(self._outputs(self._surgeon.cut(plan)), self._expected, 2, False))
        return value if math.isfinite(value) else math.inf

    def _outputs(self, model: Classifier) -> paddle.Tensor:
        batches = self._views(model.info.preprocessing, self._images, 96)
        with accelerated(model, self._kernels):
            if self._surgeon.reconstructs:  # so batch norm's statistics still hold
                return paddle.to_tensor(np.concatenate(list(map(model.infer, batches))))
            with on_batch_statistics(model):
                return paddle.concat([model(paddle.to_tensor(images)) for images in batches])


def _mutated(
    genes: _Genes, blocks: list[str], sizes: list[int], random: np.random.Generator
) -> _Genes:
    choice, shape = random.random(), genes.shape
    if choice < 0.2 and blocks:
        removed = shape.removed ^ {blocks[random.integers(len(blocks))]}
        return replace(genes, shape=replace(shape, removed=removed))
    if choice > 0.9 and len(sizes) > 1:
        place = sizes.index(shape.size)
        neighbours = [sizes[i] for i in (place - 1, place + 1) if 0 <= i < len(sizes)]
        return replace(genes, shape=replace(shape, size=int(random.choice(neighbours))))
    count = len(genes.leanings)
    moves = random.normal(0, 0.7, count) * (random.random(count) < 0.3)
    return replace(genes, leanings=genes.leanings + moves)
