"""What needs Paddle."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from paddle import Tensor, nn

from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import concatenate, first_of, take
from paddleline.models.model import Model, call_factory
from paddleline.models.own_code import OwnCode, import_factory
from paddleline.tasks.classification import KINDS, RETRIEVAL
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.model.classifier import DISTILLATION
from paddleline.tasks.classification.model.loss_params import Term
from paddleline.tasks.classification.model.loss_terms import USUAL_LOSSES, allowed_losses
from paddleline.training.loop import EVALUATION_BATCH
from paddleline.training.process_group import ALONE, ProcessGroup
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.backbones.networks import catalog_factory


class TaskTraining(NamedTuple):
    usual: dict[str, Term]
    allowed: tuple[str, ...]
    distill: Callable[[Tensor, Tensor, float, bool], Tensor]
    outputs_are_classes: bool = True


TRAINING = {
    kind: TaskTraining(
        USUAL_LOSSES[kind], allowed_losses(kind), DISTILLATION[kind], kind != RETRIEVAL
    )
    for kind in KINDS
}


def predict(model: Model, split: BaseSplit, team: ProcessGroup = ALONE) -> np.ndarray:
    rows = team.own_rows(len(split))
    batches = split.evaluation_inputs(model.info.preprocessing, EVALUATION_BATCH, rows or [0])
    outputs = take(concatenate(map(model.run, batches)), slice(len(rows)))
    return first_of(team.gather(outputs, len(split)))


def build_network(info: ModelInfo, outputs: int, code: OwnCode | None) -> nn.Layer:
    name = info.architecture
    is_own = name not in CATALOG
    factory = import_factory(name, code) if is_own else catalog_factory(name, info.preprocessing)
    return call_factory(name, factory, outputs, info.options)


def other_sizes(model: Model, shares: Iterable[float]) -> list[int]:
    return model.smaller_sizes(shares)
