"""Class ids as they are stored, what describes a classifier, and what its logits mean."""

from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from paddleline.data.cache import BaseSplit, DataPart
from paddleline.data.tensors import Floats, Tensors
from paddleline.errors import UserError
from paddleline.models.info import BaseModelInfo

Labels = NDArray[np.int32]  # a row of class ids per sample, padded with NO_LABEL

NO_LABEL = -1

EVEN_ODDS = 0.5
MULTI_LABEL = "multi_label"  # ends the name of each kind of task in which several classes may apply
DISTANCE = "distance"  # the output that says how far a sample lies from the training samples


def labels_file(stem: Path, fold: int | None = None) -> Path:
    """Where a teacher gave some of the labels, each fold has those that it gave without it."""
    return stem.with_suffix(".labels.npy" if fold is None else f".fold{fold}.npy")


def padded_labels(ids: Sequence[Sequence[int]]) -> Labels:
    most = max(map(len, ids), default=0)
    labels = np.full((len(ids), max(1, most)), NO_LABEL, np.int32)
    for row, own in enumerate(ids):
        labels[row, : len(own)] = own
    return labels


def multi_hot(labels: Labels, classes: int) -> Floats:
    """A row per sample, with a 1 for each of its classes."""
    rows, columns = np.nonzero(labels != NO_LABEL)
    targets = np.zeros((len(labels), classes), np.float32)
    targets[rows, labels[rows, columns]] = 1
    return targets


class Scope(BaseModel):
    unsure_share: float  # of the samples within it, that may be marked unsure
    farthest: float = 0  # the distance past which they are
    outsiders: list[float] = Field(default_factory=list)  # the distances of examples outside it


class ClassInfo(BaseModelInfo):
    classes: list[str]
    thresholds: list[float] | None = None  # multi-label: the score at which each class applies
    temperature: float = 1  # single-label: what the logits are divided by
    unsure_below: float | None = None  # single-label: a best score under this is not to be trusted
    scope: Scope | None = None  # single-label

    @property
    def outputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("logits", DISTANCE) if self.scope else ("logits",)

    @property
    def network_outputs(self) -> tuple[str, ...]:
        return ("logits",)

    @property
    def is_multi_label(self) -> bool:
        return self.task.endswith(MULTI_LABEL)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(1, keepdims=True))
    scores: Floats = odds / odds.sum(1, keepdims=True)
    return scores


def sigmoid(logits: Floats) -> Floats:
    scores: Floats = np.exp(-np.logaddexp(0, -logits))  # in a form that cannot overflow
    return scores


def applies(logits: Floats, info: ClassInfo) -> np.ndarray:
    return sigmoid(logits) >= np.array(info.thresholds or EVEN_ODDS)


def unit_length(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


def ranked(logits: Floats) -> NDArray[np.intp]:
    return np.argsort(-logits, axis=1, kind="stable")  # in a tie, the lower id wins


class LabelledSplit(BaseSplit):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        self._stem = stem
        self.labels: Labels = np.load(labels_file(stem))

    def targets(self, rows: Sequence[int]) -> Tensors:
        return {"labels": self.labels[np.asarray(rows, int)]}

    def for_fold(self, rows: np.ndarray, fold: int) -> Self:
        part = copy(self)
        part._pack = self._pack.taken(rows)
        own_labels = labels_file(self._stem, fold)
        part.labels = (np.load(own_labels) if own_labels.exists() else self.labels)[rows]
        return part


class ClassDataPart(DataPart):
    def write_targets(self, targets: list[Sequence[int]], stem: Path) -> None:
        np.save(labels_file(stem), padded_labels(targets))

    def with_class_ids(
        self, target: Sequence[int], ids: Mapping[int, int], info: ClassInfo
    ) -> tuple[int, ...] | None:
        known = tuple(ids[id_] for id_ in target if id_ in ids)
        if info.is_multi_label:
            return known
        if len(target) != 1:
            noun = info.preprocessing.noun
            raise UserError(f"The data is multi-label, but the model gives each {noun} one class.")
        return known or None
