"""A bundle's outputs on labelled samples."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from paddleline.data.tensors import Tensors
from paddleline.models.metric import Records, metric_of


@dataclass(frozen=True)
class Scored:
    bundle: Path
    info: Any  # the task's `ModelInfo`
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
