"""What a detector learns from: the labels, a teacher, or both."""

from paddle import Tensor

from paddleline.data.cache import Batch
from paddleline.data.tensors import Tensors
from paddleline.tasks.detection.data.objects import unpadded
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.families.base import Lesson
from paddleline.tasks.detection.model.params import FitParams
from paddleline.training.objective import BaseObjective


class Objective(BaseObjective):
    def __init__(self, model: Detector, params: FitParams, teacher: Detector | None = None) -> None:
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher if params.distillation else None

    def lesson(self, images: Tensor, targets: Tensors) -> Lesson:
        lesson: Lesson = self._model.network.learn(images, unpadded(targets))
        return lesson

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        if self._params.label_weight:
            (images,) = self._model.normalized(*self._model.uploaded(batch.inputs))
            own, outputs, _ = self.lesson(images, batch.targets)
            losses = {name: self._params.label_weight * loss for name, loss in own.items()}
        else:
            losses, outputs = {}, self._model.outputs_for(batch.inputs)
        if self._teacher and outputs:
            taught = self._teacher.inferred(batch.inputs)
            # In quantization-aware training, only the teacher's network knows its family.
            divergence = self._teacher.divergence(outputs, taught)
            losses["teacher"] = self._params.distillation * divergence
        return losses
