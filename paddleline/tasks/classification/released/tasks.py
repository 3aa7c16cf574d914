"""A task as one object: its metric and its inference together."""

from typing import Any

import numpy as np

from paddleline.classes.data.targets import Labels, multi_hot
from paddleline.data.tensors import Floats
from paddleline.models.metric import Records
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.inference import part as inference
from paddleline.tasks.classification.metric import part as metrics


class Task:
    name: str
    metric: str

    def targets(self, labels: Labels, classes: int) -> Floats:
        return multi_hot(labels, classes)

    def tuned(
        self, info: ModelInfo, logits: Floats, labels: Labels, precision: float | None = None
    ) -> Any:
        part = inference.PART[self.name]
        return part.calibrate(info, {"logits": logits}, {"labels": labels}, precision)

    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return inference.PART[self.name].scores(logits, info)

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[inference.Answer]:
        return inference.PART[self.name].answers(logits, info, top)

    def image_scores(self, logits: Floats, labels: Labels) -> np.ndarray:
        return metrics.PART[self.name].sample_scores(self._records(logits, labels))

    def measure(self, logits: Floats, labels: Labels) -> float:
        return metrics.PART[self.name].score(self._records(logits, labels))

    def evaluate(self, logits: Floats, labels: Labels, info: ModelInfo) -> dict[str, Any]:
        return metrics.PART[self.name].figures(self._records(logits, labels), info)

    def _records(self, logits: Floats, labels: Labels) -> Records:
        metric = metrics.PART[self.name]
        uncalibrated = ModelInfo.model_construct()  # type: ignore[call-arg]
        return metric.settled(metric.records({"logits": logits}, {"labels": labels}, uncalibrated))


class Classification(Task):
    name = SINGLE_LABEL
    metric = "top1"


class MultiLabel(Task):
    name = MULTI_LABEL
    metric = "map"


class Retrieval(Task):
    name = RETRIEVAL
    metric = "recall1"


TASKS = {task.name: task for task in (Classification(), MultiLabel(), Retrieval())}


def task_for(multi_label: bool) -> str:
    return MULTI_LABEL if multi_label else SINGLE_LABEL
