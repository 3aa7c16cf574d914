"""What a segmenter learns from: the labels, a teacher, or both."""

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import functional

from paddleline.data.cache import Batch
from paddleline.data.names import some
from paddleline.data.tensors import Tensors
from paddleline.errors import UserError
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
        self._weights = _class_weights(model.info.classes, class_pixels, params)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        (logits,) = self._model.outputs_for(batch.inputs)
        terms = {}
        if self._params.label_weight:
            own = self._label_losses(logits.astype("float32"), batch.targets)
            terms = {name: self._params.label_weight * loss for name, loss in own.items()}
        if self._teacher:
            taught = paddle.to_tensor(self._teacher.infer(batch.inputs))
            terms["teacher"] = self._params.distillation * self._model.divergence(
                [logits], [taught]
            )
        return terms

    def _label_losses(self, logits: Tensor, targets: Tensors) -> dict[str, Tensor]:
        params = self._params
        labelled = np.flatnonzero(targets["classes"] != IGNORE)
        if not len(labelled):
            return {"pixels": 0 * logits.sum()}
        classes = targets["classes"].ravel()[labelled]
        # Interpolated as prediction does it, so a cell learns where within it an edge lies.
        grid = paddle.to_tensor(targets["points"][:, :, None])
        at_points = functional.grid_sample(logits, grid, padding_mode="border", align_corners=False)
        rows = at_points.transpose([0, 2, 3, 1]).flatten(0, 2).gather(paddle.to_tensor(labelled))
        log_chances = functional.log_softmax(rows)
        terms = {"pixels": cross_entropy(log_chances, classes, self._weights, params.hard_pixels)}
        if params.lovasz:
            terms["lovasz"] = params.lovasz * lovasz(log_chances.exp(), classes)
        if params.dice:
            terms["dice"] = params.dice * dice(log_chances.exp(), classes)
        return terms


def _class_weights(classes: list[str], pixels: np.ndarray, params: FitParams) -> np.ndarray:
    unknown = sorted(params.class_weights.keys() - set(classes))
    if unknown:
        raise UserError(f"train.class_weights has {unknown[0]}. The classes are {some(classes)}.")
    given = [params.class_weights.get(name, 1) for name in classes]
    return np.multiply(
        given, (pixels[: len(classes)].clip(1) / pixels.max(initial=1)) ** -params.balance
    )


def cross_entropy(
    log_chances: Tensor, classes: np.ndarray, weights: np.ndarray, hardest: float = 1
) -> Tensor:
    """The weighted mean over the `hardest` share of the pixels. `weights` are by class."""
    rows = np.arange(len(classes))
    if hardest < 1:
        order = np.argsort(log_chances.numpy()[rows, classes], kind="stable")
        rows = order[: max(1, round(hardest * len(rows)))]
    shares = np.zeros(log_chances.shape, np.float32)
    shares[rows, classes[rows]] = weights[classes[rows]]
    return -(log_chances * paddle.to_tensor(shares / max(shares.sum(), 1e-12))).sum()


def dice(chances: Tensor, classes: np.ndarray) -> Tensor:
    """One less the soft Dice coefficient, as a mean over the classes that are present."""
    truth = np.eye(chances.shape[1], dtype=np.float32)[classes]
    counts = truth.sum(0)
    shared = (chances * paddle.to_tensor(truth)).sum(0)
    losses = 1 - 2 * shared / (chances.sum(0) + paddle.to_tensor(counts.clip(1)))
    return (losses * paddle.to_tensor(counts.clip(max=1))).sum() / int(np.count_nonzero(counts))


def lovasz(chances: Tensor, classes: np.ndarray) -> Tensor:
    """Lovász-softmax (Berman et al., 2018), a smooth form of one less the mIoU.

    Once the errors are sorted it is linear in them, so only that last product needs a gradient.
    """
    values = chances.numpy().T
    slopes = np.zeros(values.shape, np.float32)
    constant = 0.0
    present = np.unique(classes)
    for id_ in present:
        is_its = classes == id_
        order = np.argsort(-np.abs(is_its - values[id_]))
        ranked = is_its[order]
        ious = (ranked.sum() - ranked.cumsum()) / (ranked.sum() + (~ranked).cumsum())
        weights = -np.diff(ious, prepend=1)
        slopes[id_, order] = np.where(ranked, -weights, weights)
        constant += weights[ranked].sum()
    return ((chances * paddle.to_tensor(slopes.T.copy())).sum() + float(constant)) / len(present)
