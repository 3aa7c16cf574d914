"""How a text classifier starts, and what it learns from."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.classifiers.model.objective import label_loss, logit_divergence
from paddleline.classifiers.model.part import ClassModelPart
from paddleline.data.cache import Batch, Cache
from paddleline.data.tensors import Floats, Tensors
from paddleline.kernels.accelerate import accelerated
from paddleline.models.device_tensors import upload
from paddleline.tasks.text.data.params import MASK
from paddleline.tasks.text.data.part import LabelledTexts, TextClassifierInfo
from paddleline.tasks.text.model.distillation import StudentObjective, distilled
from paddleline.tasks.text.model.encoder import mean_state
from paddleline.tasks.text.model.encoder_model import EncoderModel
from paddleline.tasks.text.model.objective import EncoderObjective, EncoderStep
from paddleline.tasks.text.model.params import FitParams, TrainParams
from paddleline.tasks.text.model.start import say_share_cut_off, started
from paddleline.tasks.text.model.students import StudentNetwork
from paddleline.training.objective import BaseObjective

REWIND_SHARES = (0, 0.3, 1)


class TextClassifier(EncoderModel):
    info: TextClassifierInfo
    pooled = True

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        if self.info.is_student:
            return partial(StudentNetwork, kind=architecture)
        return super().network_factory(architecture)

    def head_width(self) -> int:
        return len(self.info.classes)

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        return logit_divergence(outputs[0], teacher[0], self.info)

    def features(self, inputs: Tensors) -> np.ndarray:
        """What the head is given."""
        self.eval()
        with paddle.no_grad():
            states = self.logits_and_states(inputs)[1]
            return np.asarray(mean_state(states, upload(inputs[MASK])).numpy())


class Objective(EncoderObjective):
    def _label_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        smoothing = self._params.label_smoothing
        return label_loss(logits, batch.targets["labels"], self._model.info, smoothing)


class TextModelPart(ClassModelPart):
    model_class = TextClassifier
    step_class = EncoderStep

    def start(self, train: TrainParams, data: Cache) -> tuple[TextClassifier, None]:
        model = started(TextClassifier, train, data)
        say_share_cut_off(data, model.info.preprocessing)
        if train.solve_head and len(data.train) > 1 and data.folds is None:
            self.solve_head(model, data.train, train)
        return model, None

    def features(
        self, model: TextClassifier, split: LabelledTexts, rows: Sequence[int], train: TrainParams
    ) -> Floats:
        order = np.argsort([len(split.file(row)) for row in rows], kind="stable")  # less padding
        by_length = np.asarray(rows)[order].tolist()
        with accelerated(model, train.kernels):
            batches = split.evaluation_inputs(model.info.preprocessing, train.batch_size, by_length)
            return np.concatenate(list(map(model.features, batches)))[np.argsort(order)]

    def rewind_shares(self, model: TextClassifier, train: TrainParams) -> Sequence[float]:
        return REWIND_SHARES if train.solve_head else [0]

    def objective(
        self, model: TextClassifier, params: FitParams, data: Cache, teacher: TextClassifier | None
    ) -> BaseObjective:
        if model.info.is_student:
            return StudentObjective(model, params)
        return Objective(model, params, teacher)

    def distilled(
        self, model: TextClassifier, data: Cache, params: Any, recipe: Any, folder: Path
    ) -> Any:
        return distilled(model, data, params, recipe, folder)


PART = TextModelPart()
