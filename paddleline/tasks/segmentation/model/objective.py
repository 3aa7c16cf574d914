"""What a segmenter learns from: the labels, a teacher, or both."""

import numpy as np
from paddle import Tensor
from paddle.nn import functional

from paddleline.data.cache import Batch
from paddleline.data.names import some
from paddleline.data.tensors import Tensors
from paddleline.errors import UserError
from paddleline.models.device_tensors import floats, upload
from paddleline.tasks.segmentation.model import losses
from paddleline.tasks.segmentation.model.params import FitParams
from paddleline.tasks.segmentation.model.segmenter import Segmenter
from paddleline.training.objective import BaseObjective
from paddleline.vision.images.masks import IGNORE


class Objective(BaseObjective):
    def __init__(
        self,
        model: Segmenter,
        params: FitParams,
        class_pixels: np.ndarray,
        teacher: Segmenter | None = None,
    ) -> None:
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher if params.distillation else None
        self._weights = floats(_class_weights(model.info.classes, class_pixels, params))
        self._one_hot = floats(np.eye(IGNORE + 1, len(model.info.classes)))  # all 0 for IGNORE

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        outputs = self._model.outputs_for(batch.inputs)
        terms = {}
        if self._params.label_weight:
            own = self._label_losses(outputs[0], batch.targets)
            terms = {name: self._params.label_weight * loss for name, loss in own.items()}
        if self._teacher:
            divergence = self._model.divergence(outputs, self._teacher.inferred(batch.inputs))
            terms["teacher"] = self._params.distillation * divergence
        return terms

    def _label_losses(self, logits: Tensor, targets: Tensors) -> dict[str, Tensor]:
        params = self._params
        truth = self._one_hot.gather(upload(targets["classes"].ravel()).astype("int32"))
        # Interpolated as prediction does it, so a cell learns where within it an edge lies.
        grid = upload(targets["points"][:, :, None])
        at_points = functional.grid_sample(logits, grid, padding_mode="border", align_corners=False)
        log_chances = functional.log_softmax(at_points.transpose([0, 2, 3, 1]).flatten(0, 2))
        chances = log_chances.exp()
        terms = {
            "pixels": losses.cross_entropy(log_chances, truth, self._weights, params.hard_pixels)
        }
        if params.lovasz:
            terms["lovasz"] = params.lovasz * losses.lovasz(chances, truth)
        if params.dice:
            terms["dice"] = params.dice * losses.dice(chances, truth)
        return terms


def _class_weights(classes: list[str], pixels: np.ndarray, params: FitParams) -> np.ndarray:
    unknown = sorted(params.class_weights.keys() - set(classes))
    if unknown:
        raise UserError(f"train.class_weights has {unknown[0]}. The classes are {some(classes)}.")
    given = [params.class_weights.get(name, 1) for name in classes]
    return np.multiply(
        given, (pixels[: len(classes)].clip(1) / pixels.max(initial=1)) ** -params.balance
    )
