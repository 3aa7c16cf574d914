"""How a tagger starts, and what it learns from."""

from collections.abc import Sequence

import paddle
from paddle import Tensor
from paddle.nn import functional

from paddleline.classifiers.model import losses
from paddleline.classifiers.model.objective import TEMPERATURE
from paddleline.data.cache import Batch, Cache
from paddleline.models.device_tensors import upload
from paddleline.tasks.tagging.data.part import TaggerInfo
from paddleline.tasks.tagging.data.words import prefixes_in
from paddleline.tasks.text.model.encoder_model import EncoderModel, without_padding
from paddleline.tasks.text.model.objective import EncoderObjective, EncoderStep
from paddleline.tasks.text.model.params import FitParams, TrainParams
from paddleline.tasks.text.model.start import started
from paddleline.training.batch_parts import batch_part
from paddleline.training.part import ModelPart


class Tagger(EncoderModel):
    info: TaggerInfo
    pooled = False

    def head_width(self) -> int:
        return 1 + 2 * len(self.info.classes)

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        own, taught = (logits.astype("float32") for (logits,) in (outputs, teacher))
        return losses.distillation(own, taught, TEMPERATURE, symmetric=False)


class Objective(EncoderObjective):
    def _label_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        judged = batch.targets["judged"]
        weight = batch_part().weight(int(judged.sum()))
        if not judged.any():
            return 0 * paddle.sum(logits)
        targets = functional.one_hot(upload(batch.targets["tags"][judged]), logits.shape[-1])
        own = without_padding(logits, judged)
        return weight * losses.cross_entropy(own, targets, self._params.label_smoothing)


class TaggerPart(ModelPart):
    model_class = Tagger
    step_class = EncoderStep

    def start(self, train: TrainParams, data: Cache) -> tuple[Tagger, None]:
        model = started(Tagger, train, data)
        texts = map(data.train.text, range(len(data.train)))
        prefixes = prefixes_in(zip(texts, data.train.spans, strict=False))  # even if there are none
        rules = model.info.preprocessing.model_copy(update={"prefixes": prefixes})
        model.info = model.info.model_copy(update={"preprocessing": rules})
        return model, None

    def objective(
        self, model: Tagger, params: FitParams, data: Cache, teacher: Tagger | None
    ) -> Objective:
        return Objective(model, params, teacher)


PART = TaggerPart()
