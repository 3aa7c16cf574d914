"""How a text classifier starts, and what it learns from."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.classes.model.objective import label_loss, logit_divergence, solved_head
from paddleline.data.cache import Batch, Cache
from paddleline.data.tensors import Tensors
from paddleline.kernels.accelerate import accelerated
from paddleline.tasks.text.data.info import ModelInfo
from paddleline.tasks.text.data.params import MASK
from paddleline.tasks.text.data.part import LabelledTexts
from paddleline.tasks.text.model.distillation import StudentObjective, distilled
from paddleline.tasks.text.model.encoder import mean_state
from paddleline.tasks.text.model.encoder_model import EncoderModel
from paddleline.tasks.text.model.objective import EncoderObjective, EncoderStep
from paddleline.tasks.text.model.params import FitParams, TrainParams
from paddleline.tasks.text.model.start import say_share_cut_off, started
from paddleline.tasks.text.model.students import StudentNetwork
from paddleline.training.devices import upload
from paddleline.training.objective import BaseObjective
from paddleline.training.part import ModelPart


class TextClassifier(EncoderModel):
    info: ModelInfo
    pooled = True

    @property
    def is_student(self) -> bool:
        return "depth" not in self.info.options

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        if self.is_student:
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


class TextModelPart(ModelPart):
    model_class = TextClassifier
    step_class = EncoderStep

    def start(self, train: TrainParams, data: Cache) -> tuple[TextClassifier, None]:
        model = started(TextClassifier, train, data)
        say_share_cut_off(data, model.info.preprocessing)
        if train.solve_head and len(data.train) > 1:
            _solve_head(model, data.train, train)
        return model, None

    def objective(
        self, model: TextClassifier, params: FitParams, data: Cache, teacher: TextClassifier | None
    ) -> BaseObjective:
        if model.is_student:
            return StudentObjective(model, params)
        return Objective(model, params, teacher)

    def distilled(
        self, model: TextClassifier, data: Cache, params: Any, recipe: Any, folder: Path
    ) -> Any:
        return distilled(model, data, params, recipe, folder)


def _solve_head(model: TextClassifier, texts: LabelledTexts, params: TrainParams) -> None:
    """A random head's first gradients would harm the encoder."""
    info = model.info
    drawn = np.random.default_rng(params.seed).permutation(len(texts))[: params.solve_head]
    rows = sorted(drawn.tolist(), key=lambda row: len(texts.file(row)))
    with accelerated(model, params.kernels):
        batches = texts.evaluation_inputs(info.preprocessing, params.batch_size, rows)
        features = np.concatenate(list(map(model.features, batches)))
    head = solved_head(features, texts.labels[rows], len(info.classes), info.is_multi_label)
    model.set_weights(head.weights_of("logits"))


PART = TextModelPart()
