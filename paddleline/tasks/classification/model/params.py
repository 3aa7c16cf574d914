"""The `train` section, for classifiers. It needs no Paddle."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, model_validator

from paddleline.config.section import given
from paddleline.tasks.classification import RETRIEVAL
from paddleline.tasks.classification.data.params import SamplingParams
from paddleline.tasks.classification.model.loss_params import (
    FROM_TEACHER,
    ON_LOGITS,
    Distillation,
    LossParams,
    Term,
    loss_terms,
)
from paddleline.training.params import BaseFitParams, BaseTeacherParams, BaseTrainParams, Decay
from paddleline.vision.backbones.catalog import HUB_WEIGHTS, canonical_name, has_published_weights
from paddleline.vision.backbones.params import PretrainedParams, refused_by_backbone
from paddleline.vision.images.params import Preprocessing

FULL_SIZE_SHARE = 1 / 3  # of the epochs, at the end

ModelName = Annotated[str, AfterValidator(canonical_name)]


class _ObjectiveParams(SamplingParams):
    start_size: float = Field(1, ge=0.25, le=1)
    """The first epoch's image size, as a share. The last third is at full size."""
    losses: LossParams = LossParams()
    """With none, the task's own loss is used, and distillation if there is a teacher."""
    label_smoothing: Decay = 0.1
    auxiliary_weight: NonNegativeFloat = 0.3
    """The weight of auxiliary heads, such as GoogLeNet's."""
    hint_weight: NonNegativeFloat = 10
    """The weight of feature distillation from `search.teacher`."""


# A checkpoint is named by a hash of these fields in their order, which the bases' order sets.
class FitParams(BaseFitParams, _ObjectiveParams):
    kept_for_int8: ClassVar[set[str]] = {*BaseFitParams.kept_for_int8, "augment"}

    def rules_for_epoch(self, rules: Preprocessing, epoch: int) -> Preprocessing:
        return rules.at_size(image_size(self, rules.nominal_size, epoch))

    def for_recovery(self, task: str, distillation: float, feature_distillation: float) -> Self:
        was_taught = not self.losses.terms.keys().isdisjoint(FROM_TEACHER)
        terms = loss_terms(task, self.losses, was_taught)
        # The others have weights of their own, which are not stored with a model.
        usable = {"triplet"} if task == RETRIEVAL else {"triplet", *ON_LOGITS}
        kept = {name: term for name, term in terms.items() if name in usable}
        if distillation:
            kept["distillation"] = Distillation(weight=distillation)
        if feature_distillation:
            kept["mimicry"] = Term(weight=feature_distillation)
        return self.model_copy(update={"losses": LossParams.model_validate(kept), "start_size": 1})

    def for_int8(self, **settings: Any) -> Self:
        return super().for_int8(losses=LossParams(distillation=Distillation()), **settings)


def image_size(params: FitParams, full: int, epoch: int) -> int:
    """Small images are cheap to learn coarse shapes from. Epochs count from 1."""
    growing = params.epochs - math.ceil(params.epochs * FULL_SIZE_SHARE)
    if epoch > growing or params.start_size == 1:
        return full
    share = params.start_size + (1 - params.start_size) * (epoch - 1) / growing
    step = 32 if full >= 128 else 4  # other sides waste work on padding
    return min(full, max(8, step * round(full * share / step)))


class WeightParams(PretrainedParams, BaseTeacherParams):
    """Where a model's first weights come from."""

    model_options: dict[str, Any] = Field(default_factory=dict)

    @property
    def has_weights(self) -> bool:
        return bool(given(self.weights) or self.pretrained)


class TeacherParams(WeightParams):
    model: ModelName | None = None  # an earlier run knows its own

    @model_validator(mode="after")
    def _has_learned(self) -> Self:
        if self.model and not self.has_weights:
            raise ValueError("needs `weights` or `pretrained`, or it has nothing to teach")
        if self.pretrained and not self.model:
            raise ValueError("needs the `model` that its pretrained weights belong to")
        return self


class TrainParams(FitParams, WeightParams, BaseTrainParams):
    chosen_by_search: ClassVar[tuple[str, ...]] = (
        *BaseTrainParams.chosen_by_search,
        "pretrained",
        "task",
    )

    model: ModelName = "ResNet8"
    """One of `paddleline models`, or your own as `module:Layer`."""
    task: Literal["auto", "retrieval"] = "auto"
    """`auto` is single-label or multi-label, as the data is."""
    embedding: int = Field(128, ge=0, le=65_536)
    """The embedding's length, for retrieval. 0 takes the backbone's features."""
    teacher: TeacherParams = TeacherParams()
    solve_head: int = Field(0, ge=0, le=100_000)
    """First fit a new head as a linear probe, on this many images."""
    rewind: bool = False
    """At the end, average the weights with the first ones (WiSE-FT), as far as val gains."""

    @model_validator(mode="after")
    def _weights_can_be_had(self) -> Self:
        if self.pretrained is True and not has_published_weights(self.model):
            raise ValueError(f"has `pretrained: true`, but {self.model} has no published weights")
        if "distillation" in self.losses.terms and not self.teacher.has_weights:
            raise ValueError("has a distillation loss, so it needs a teacher")
        return self

    def refused_formats(self) -> dict[str, str]:
        return refused_by_backbone(self.model) | super().refused_formats()

    def with_network(self, network: str) -> Self:
        return self.model_copy(update={"model": network, "pretrained": HUB_WEIGHTS[network]})

    def without_hints(self) -> Self:
        return self.model_copy(update={"hint_weight": 0})

    @property
    def fit(self) -> FitParams:
        return FitParams(**self.model_dump(include=set(FitParams.model_fields)))
