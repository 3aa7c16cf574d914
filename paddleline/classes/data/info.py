"""What is stored beside the weights of a model that gives one logit for each class."""

from pydantic import BaseModel, Field

from paddleline.models.info import BaseModelInfo

EVEN_ODDS = 0.5
MULTI_LABEL = "multi_label"  # ends the name of each kind of task in which several classes may apply
DISTANCE = "distance"  # the output that says how far a sample lies from the training samples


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
