"""A bundle's figures on held-out files, with what the verdict needs to say how sure they are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.console import progress
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Tensors, sample_count, take
from paddleline.deploy.predictor import Predictor
from paddleline.models.metric import ACCURACY, Metric, Records, metric_of

MIN_RESAMPLES = 100
MAX_RESAMPLES = 1000
_VALUES_TO_RESAMPLE = 100_000_000  # which takes some seconds


@dataclass(frozen=True)
class Scored:
    bundle: Path
    info: Any  # the task's `BaseModelInfo`
    split: str
    samples: Any  # its `BaseSplit`, of the original files
    files: list[str]
    outputs: Tensors

    @cached_property
    def records(self) -> Records:
        """Not yet settled."""
        targets = self.samples.targets(range(len(self.files)))
        return metric_of(self.info.task).records(self.outputs, targets, self.info)

    def wrong_files(self) -> list[str]:
        rows = metric_of(self.info.task).wrong_rows(self.records, self.info)
        return [self.files[row] for row in rows.tolist()]


def evaluate_bundle(
    predictor: Predictor, splits: Mapping[str, BaseSplit]
) -> tuple[dict[str, Any], Tensors]:
    """The figures by split, and the raw outputs: the first under its split's name alone."""
    info = predictor.info
    metric = metric_of(info.task)
    result: dict[str, Any] = {"metric": metric.name}
    is_accuracy = metric.unit == ACCURACY
    raw: Tensors = {}
    for name, split in splits.items():
        rows = range(len(split))
        outputs = split.as_if_unseen(outputs_on(predictor, split), rows)
        targets = split.targets(rows)
        records = metric.settled(metric.records(outputs, targets, info))
        result[name] = paired_figures(metric, records, info)
        if name == "val":
            result["soft_scores"] = metric.soft_scores(records).tolist() if is_accuracy else []
            result["cross_validated"] = bool(split.optimism)
            result["guessing"] = metric.guessing(targets)
        for place, (output, values) in enumerate(outputs.items()):
            is_files = values.dtype.kind == "S"  # which are stored as rows of bytes
            stored = values[:, None].view(np.uint8) if is_files else values
            raw[f"{name}/{output}" if place else name] = stored
    return result, raw


def outputs_on(predictor: Predictor, split: BaseSplit) -> Tensors:
    def requests() -> Iterator[Any]:
        with progress("scoring", len(split)) as advance:
            for row in range(len(split)):
                yield split.request(row)
                advance()

    return predictor.outputs(requests(), whole=True)


def paired_figures(metric: Metric, records: Records, info: Any) -> dict[str, Any]:
    """The metric's figures, and what a paired interval needs. The records are settled."""
    figures = metric.figures(records, info)
    figures["samples"] = sample_count(records)
    figures["images"] = metric.sample_scores(records).tolist()
    if not metric.is_mean or metric.unit != ACCURACY:
        figures["resampled"] = resampled_scores(metric, records)
    return figures


def resampled_scores(metric: Metric, records: Records) -> list[float]:
    """The bootstrap's scores. Every model gets the same draws, so their differences are paired."""
    count = sample_count(records)
    if count < 2:
        return []
    affordable = _VALUES_TO_RESAMPLE // sum(values.size for values in records.values())
    random = np.random.default_rng(0)
    resamples = range(min(max(affordable, MIN_RESAMPLES), MAX_RESAMPLES))
    return [metric.score(take(records, random.integers(count, size=count))) for _ in resamples]
