"""What a plan would cost, and the widest plan that a budget allows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from paddleline.compress.prune.channels import Channels
from paddleline.compress.prune.pruner import Plan
from paddleline.models.cost import costs_by_weight
from paddleline.models.model import Model, is_within

_EXTREME = 30.0  # log-odds at which every group is whole, or at its narrowest


class Limit(NamedTuple):
    """The costs of a plan, times `rates`, may add up to `most`."""

    key: str
    rates: Sequence[float]  # for each multiply-accumulate, activation and parameter, and once
    most: float


class Budget:
    def __init__(
        self, model: Model, channels: Channels, limits: list[Limit], multiple: int
    ) -> None:
        self.limits = limits
        self._groups = channels.groups
        self._multiple = multiple
        self._keys = list(model.weights())
        # Each span's length, as a share of the whole, is linear in the groups' widths.
        self._shares = np.zeros((len(channels.spans), len(channels.groups)))
        for row, span in zip(self._shares, channels.spans, strict=True):
            whole = sum(channels.groups[group].width * repeat for group, repeat in span.parts)
            for group, repeat in span.parts:
                row[group] += repeat / whole
        rows = {key: row for row, key in enumerate(self._keys)}
        self._span_rows = np.array([rows[span.key] for span in channels.spans], int)
        self._is_output = np.array([not span.is_input for span in channels.spans], bool)

        def costs_at(size: int) -> np.ndarray:
            rules = model.info.preprocessing
            resized = model
            if size != rules.nominal_size:
                resized = model.with_weights(model.weights(), preprocessing=rules.at_size(size))
            return np.array(list(costs_by_weight(resized).values()), float)

        self._costs_at = cache(costs_at)
        self._present = cache(lambda gone: [not is_within(key, gone) for key in self._keys])

    def costs(self, plan: Plan) -> np.ndarray:
        """Multiply-accumulates, activations, parameters, and a 1 for what every model costs."""
        spans = self._shares @ plan.widths
        weights, outputs = np.ones((2, len(self._keys)))
        np.multiply.at(weights, self._span_rows, spans)
        np.multiply.at(outputs, self._span_rows[self._is_output], spans[self._is_output])
        left = self._costs_at(plan.size) * np.stack([weights, outputs, weights], axis=1)
        return np.append(left[self._present(plan.removed)].sum(0), 1)

    def usage(self, plan: Plan) -> float:
        """The share that the plan takes of its tightest limit."""
        costs = self.costs(plan)
        return max(float(costs @ limit.rates) / limit.most for limit in self.limits)

    def widest(self, plan: Plan, log_odds: np.ndarray) -> Plan | None:
        """The plan with widths that fit, if any do.

        Each group keeps a channel at its `log_odds`, plus one level for all that meets the budget.
        Widths are multiples of `multiple`, unless the budget needs less.
        """
        # Groups that are alike must not all step down at once.
        log_odds = log_odds - 1e-3 * np.arange(len(log_odds)) / len(log_odds)
        multiple = self._multiple

        def at(level: float) -> Plan:
            return replace(plan, widths=self.rounded(expit(log_odds + level), multiple))

        while not self._fits(at(-_EXTREME)):
            multiple //= 2
            if not multiple:
                return None
        low, high = -_EXTREME, _EXTREME
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if self._fits(at(middle)) else (low, middle)
        return at(low)

    def rounded(self, shares: np.ndarray, multiple: int) -> tuple[int, ...]:
        widths = []
        for group, share in zip(self._groups, shares.tolist(), strict=True):
            step = math.lcm(multiple, group.blocks)
            wanted = share * group.width
            below = max(step, int(wanted // step) * step)
            nearest = min(below, min(below + step, group.width), key=lambda w: abs(w - wanted))
            widths.append(group.width if group.locked_by else min(nearest, group.width))
        return tuple(widths)

    def _fits(self, plan: Plan) -> bool:
        return self.usage(plan) <= 1 + 1e-9
