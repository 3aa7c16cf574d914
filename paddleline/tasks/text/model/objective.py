"""What an encoder learns from: its labels, and a teacher's logits and states."""

from abc import abstractmethod

import paddle
from paddle import Tensor

from paddleline.data.cache import Batch
from paddleline.tasks.text.data.params import MASK
from paddleline.tasks.text.model.encoder_model import EncoderModel, without_padding
from paddleline.tasks.text.model.params import FitParams
from paddleline.training.batch_parts import batch_part
from paddleline.training.objective import BaseObjective
from paddleline.training.step import TrainingStep

USUAL_WIDTH = 384  # of the encoder that `lr` suits


class EncoderObjective(BaseObjective):
    def __init__(
        self, model: EncoderModel, params: FitParams, teacher: EncoderModel | None
    ) -> None:
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher

    @abstractmethod
    def _label_loss(self, logits: Tensor, batch: Batch) -> Tensor: ...

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        params = self._params
        logits, states = self._model.logits_and_states(batch.inputs)
        losses = {"labels": params.label_weight * self._label_loss(logits, batch)}
        if not self._teacher:
            return losses
        self._teacher.eval()
        with paddle.no_grad():
            taught, taught_states = self._teacher.logits_and_states(batch.inputs)
        mask = batch.inputs[MASK]
        if self._model.pooled:
            divergence = self._model.divergence([logits], [taught])
        else:
            own, theirs = without_padding(logits, mask), without_padding(taught, mask)
            divergence = self._model.divergence([own], [theirs]) * batch_part().weight(len(own))
        losses["distillation"] = params.distillation * divergence
        if params.mimicry:
            wanted = without_padding(taught_states, mask)
            error = (without_padding(states, mask) - wanted).square().sum()
            losses["mimicry"] = params.mimicry * error / batch_part().divisor(wanted.square().sum())
        return losses


class EncoderStep(TrainingStep):
    """A wider encoder needs smaller steps: BERT-base wants about a third of MiniLM's."""

    def rate_factor(self) -> float:
        return float(min(1, USUAL_WIDTH / self._model.info.options["width"]) ** 1.5)
