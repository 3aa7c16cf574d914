"""The samples worth looking at, each with what was said of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddleline.classifiers.report.outcomes import Outcomes, outcomes_of
from paddleline.config.branches import BASE
from paddleline.labels.doubts import NO_CLASS
from paddleline.measure.evaluation import Scored

CARDS = 12


class Card(NamedTuple):
    file: str
    pictures: list[str]
    facts: dict[str, str]
    texts: Sequence[str] = ()


class BaseGalleries(ABC):
    """Of one bundle. `in_float` is a form of it whose graph still has its layers."""

    def __init__(self, scored: Scored, in_float: Path | None = None) -> None:
        self._scored = scored
        self._in_float = in_float or scored.bundle
        self.outcomes = self._outcomes()

    @abstractmethod
    def shown(self, row: int) -> Card:
        """A sample of the split, without any facts."""

    def surest_mistakes(self) -> list[int]:
        return self.outcomes.by_confidence(self.outcomes.wrong)[:CARDS]

    def mistakes(self) -> list[Card]:
        return [self._card(i, self._answer(i)) for i in self.surest_mistakes()]

    def changes(self, against: "BaseGalleries") -> tuple[dict[str, int], list[Card]]:
        """Where its answer differs from base's: counts, and base's surest."""
        own, base = self.outcomes, against.outcomes
        differs = (own.answers != base.answers).any(1)
        variant = self._scored.bundle.name
        cards = []
        for i in base.by_confidence(differs)[:CARDS]:
            facts = {BASE: self._names(base.answers[i]), variant: self._names(own.answers[i])}
            cards.append(self._card(i, facts))
        masks = {
            "changed": differs,
            "lost": own.wrong & ~base.wrong,
            "won": base.wrong & ~own.wrong,
        }
        return {name: int(mask.sum()) for name, mask in masks.items()}, cards

    def _outcomes(self) -> Outcomes:
        scored = self._scored
        return outcomes_of(scored.outputs["logits"], scored.samples.labels, scored.info)

    def _answer(self, i: int) -> dict[str, str]:
        info = self._scored.info
        answers, focus = self.outcomes.answers[i], self.outcomes.focus[i]
        sureness = f"{self.outcomes.confidence[i]:.0%}"
        if not info.thresholds:
            return {"answer": f"{self._names(answers)} ({sureness})"}
        verb = "adds" if answers[focus] else "misses"
        return {"answer": self._names(answers), verb: f"{info.classes[focus]} ({sureness} sure)"}

    def _card(self, i: int, facts: dict[str, str]) -> Card:
        label = {"label": self._names(self.outcomes.truth[i])}
        return self.shown(self.outcomes.rows[i])._replace(facts=label | facts)

    def _names(self, mask: np.ndarray) -> str:
        return ", ".join(compress(self._scored.info.classes, mask)) or NO_CLASS
