"""Packed samples whose targets are class ids."""

from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np

from paddleline.classes.data.info import ClassInfo
from paddleline.classes.data.targets import Labels, labels_file, padded_labels
from paddleline.data.cache import BaseSplit, DataPart
from paddleline.data.tensors import Tensors
from paddleline.errors import UserError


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
