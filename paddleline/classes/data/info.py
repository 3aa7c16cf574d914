"""What is stored beside the weights of a model that gives one logit for each class."""

from typing import ClassVar

from paddleline.models.info import BaseModelInfo

EVEN_ODDS = 0.5
MULTI_LABEL = "multi_label"  # ends the name of each kind of task in which several classes may apply


class ClassInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("logits",)

    classes: list[str]
    thresholds: list[float] | None = None  # multi-label: the score at which each class applies
    temperature: float = 1  # single-label: what the logits are divided by
    unsure_below: float | None = None  # single-label: a best score under this is not to be trusted

    @property
    def is_multi_label(self) -> bool:
        return self.task.endswith(MULTI_LABEL)
