"""What the core asks of a task's `metric` part, which needs no Paddle.

A metric has two steps: a small record for each sample, then figures from any list of records. So
processes can share validation, and resampling gives an interval even where the figure is no mean.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddleline.config.tasks import load_part
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Tensors, concatenate
from paddleline.models.info import BaseModelInfo

Records = Tensors  # each field of all the records, with a row for each sample


class Tally(NamedTuple):
    """Of one class, at the model's thresholds: a count for each sample."""

    hits: np.ndarray
    answers: np.ndarray
    truths: np.ndarray


class Unit(NamedTuple):
    """What a metric is measured in. `max_drop` and every stored figure are in this unit."""

    symbol: str | None = None  # such as "dB". None is a fraction, shown as a percentage.
    lower_is_better: bool = False
    point: float = 0.01  # a small difference that still matters, which scales our tolerances

    @property
    def is_fraction(self) -> bool:
        return self.symbol is None

    def merit(self, value: float) -> float:
        """A score or a change, with its sign turned so that more is better."""
        return -value if self.lower_is_better else value

    def shown(self, value: float) -> float:
        """As a reader is given it: a fraction in percent, or in points."""
        return 100 * value if self.is_fraction else value

    def text(self, score: float) -> str:
        return f"{score:.1%}" if self.is_fraction else f"{score:.4g} {self.symbol}".strip()

    def difference(self, number: str) -> str:
        """`number` is a difference that has been through `shown`."""
        return f"{number} {'points' if self.is_fraction else self.symbol}".strip()


ACCURACY = Unit()


class Metric(ABC):
    name: str  # of the figure by which models are compared
    unit = ACCURACY
    title: str  # as the report writes it
    is_mean = False  # whether `score` is the mean of `sample_scores`, each from its record alone
    gives_chances = False  # whether `soft_scores` are calibrated chances of being right

    @abstractmethod
    def records(self, outputs: Tensors, targets: Tensors, info: Any) -> Records:
        """For one batch."""

    def settled(self, records: Records, detailed: bool = True) -> Records:
        """Once for a whole split, where samples are scored against each other.

        Each record must then stand alone, however often it is drawn. Unless `detailed`, the
        records need serve only `score`.
        """
        return records

    @abstractmethod
    def score(self, records: Records) -> float: ...

    def figures(self, records: Records, info: Any) -> dict[str, Any]:
        """The score and finer figures. `classes` may give each class's `recall` and `images`."""
        return {self.name: self.score(records)}

    def sample_scores(self, records: Records) -> np.ndarray:
        """Each sample's part in the score, if that can be said. Their mean is the score."""
        return np.empty(0)

    def soft_scores(self, records: Records) -> np.ndarray:
        """Like `sample_scores`, but a near miss counts for something, so their mean is steadier."""
        return self.sample_scores(records)

    def wrong_rows(self, records: Records, info: Any) -> np.ndarray:
        """The samples that the model gets wrong, if that can be said. From unsettled records."""
        scores = self.sample_scores(records) if self.unit == ACCURACY else np.empty(0)
        return np.flatnonzero(scores < 1)

    def tallies(self, records: Records, info: Any) -> Iterable[Tally]:
        """What the model answers, for each of its classes in turn. From unsettled records."""
        return ()

    def flaw(self, figures: dict[str, Any], base: dict[str, Any]) -> str | None:
        """Why a variant must not ship whatever its score, from its figures and base's on val.

        It follows the variant's name in a sentence, as "has collapsed" does.
        """
        return None

    def guessing(self, targets: Tensors) -> float | None:
        """The score of a model that gives every sample the same answer, if that can be said."""
        return 0 if self.unit == ACCURACY else None


class MeanMetric(Metric):
    is_mean = True

    @abstractmethod
    def sample_scores(self, records: Records) -> np.ndarray: ...

    def score(self, records: Records) -> float:
        return float(self.sample_scores(records).mean())


def metric_of(task: str) -> Metric:
    return load_part(task, "metric", Metric)


def split_records(
    run: Callable[[Tensors], Tensors],
    split: BaseSplit,
    info: BaseModelInfo,
    batch_size: int,
    rows: Sequence[int],
) -> Records:
    """Not yet settled. Only one batch's outputs are held at a time."""
    metric = metric_of(info.task)
    batches = split.evaluation_inputs(info.preprocessing, batch_size, rows)
    by_batch = (rows[start : start + batch_size] for start in range(0, len(rows), batch_size))
    return concatenate(
        metric.records(split.as_if_unseen(run(inputs), own), split.targets(own), info)
        for own, inputs in zip(by_batch, batches, strict=True)
    )


def score_split(
    run: Callable[[Tensors], Tensors], split: BaseSplit, info: BaseModelInfo, batch_size: int
) -> float:
    metric = metric_of(info.task)
    records = split_records(run, split, info, batch_size, range(len(split)))
    return metric.score(metric.settled(records, detailed=False))


def within_drop(drop: float, max_drop: float) -> bool:
    return drop <= max_drop + 1e-9  # 0.89 - 0.88 is a hair over 0.01 in floating point
