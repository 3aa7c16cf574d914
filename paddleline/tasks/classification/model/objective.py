"""The weighted sum of losses that training lowers, with the weights that only it needs."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import cv2
import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.config.fit import FitParams
from paddleline.errors import UserError
from paddleline.models.classifier import Classifier
from paddleline.training import losses
from paddleline.training.hints import hint_loss
from paddleline.training.layers import head_inputs
from paddleline.training.mimicry import Mimicry
from paddleline.training.tasks import ON_FEATURES, ON_LOGITS, TRAINING, loss_terms

_MARGINS = {"arcface": losses.arcface_logits, "circle": losses.circle_logits}


class Objective:
    def __init__(
        self,
        model: Classifier,
        params: FitParams,
        class_counts: np.ndarray,
        teacher: Classifier | None = None,
        mimicry: Mimicry | None = None,
        projection: nn.Linear | None = None,
    ) -> None:
        """`projection` maps the features to a teacher's hints, the targets' last columns."""
        self._model, self._teacher, self._params = model, teacher, params
        self._mimicry = mimicry
        self._task = TRAINING[model.info.task]
        self._terms: dict[str, Any] = loss_terms(model.info.task, params.losses, bool(teacher))
        self._class_weights = self._weigh_classes(class_counts)
        self._reads_head_input = self._task.outputs_are_classes and (
            self._uses(ON_FEATURES) or projection is not None
        )

        # A vector per class, for each loss that compares features with their class.
        self.own = nn.LayerDict()
        names = [name for name in ("center", *_MARGINS) if name in self._terms]
        if not self._task.outputs_are_classes and self._uses(ON_LOGITS):
            names.append("classifier")
        if names:
            with self._recording_features() as features:
                outputs = model.probe()
            width = (features or [outputs])[-1].shape[1]
            paddle.seed(params.seed)
            for name in names:
                bias = None if name == "classifier" else False
                self.own[name] = nn.Linear(width, len(class_counts), bias_attr=bias)
        if projection is not None:
            self.own["hints"] = projection

    def __call__(self, images: np.ndarray, targets: Tensor) -> Tensor:
        classes = len(self._model.info.classes)
        targets, hints = targets[:, :classes], targets[:, classes:]
        own = _resized(images, min(images.shape[1], self._model.info.preprocessing.size))
        with self._mimicry.watching() if self._mimicry else nullcontext():
            taught = self._ask_teacher(images)
            with self._recording_features() as recorded:
                outputs, *auxiliary = (x.astype("float32") for x in self._model.all_outputs(own))
        with paddle.amp.auto_cast(enable=False):
            features = recorded[-1].astype("float32").flatten(1) if recorded else outputs
            logits = self.own["classifier"](outputs) if "classifier" in self.own else outputs
            total = 0
            for name, term in self._terms.items():
                if name == "distillation":
                    loss = self._task.distill(outputs, taught, term.temperature, term.symmetric)
                elif name == "mimicry" and self._mimicry:
                    loss = self._mimicry.loss()
                elif name in ON_FEATURES:
                    loss = self._on_features(name, features, targets)
                else:
                    loss = self._on_logits(name, logits, targets, taught)
                    for extra in auxiliary if self._task.outputs_are_classes else ():
                        aside = self._on_logits(name, extra, targets, taught)
                        loss = loss + self._params.auxiliary_weight * aside
                total = total + term.weight * loss
            if "hints" in self.own:
                loss = hint_loss(self.own["hints"](features), hints)
                total = total + self._params.hint_weight * loss
        return total

    def _on_logits(
        self, name: str, logits: Tensor, targets: Tensor, taught: Tensor | None
    ) -> Tensor:
        term, smoothing = self._terms[name], self._params.label_smoothing
        match name:
            case "cross_entropy":
                return losses.cross_entropy(logits, targets, smoothing, self._class_weights)
            case "bce":
                return losses.binary_cross_entropy(logits, targets, smoothing)
            case "focal":
                return losses.sigmoid_focal(logits, targets, term.alpha, term.gamma)
        if taught is not None and self._task.outputs_are_classes:
            return losses.jensen_shannon(logits, functional.softmax(taught))
        return losses.jensen_shannon(logits, losses.smoothed(targets, smoothing, targets.shape[1]))

    def _on_features(self, name: str, features: Tensor, targets: Tensor) -> Tensor:
        term = self._terms[name]
        if name == "triplet":
            return losses.triplet(features, targets.argmax(1), term.margin, term.normalize)
        per_class = self.own[name].weight.T
        if name == "center":
            return losses.center(features, per_class, targets)
        similarity = losses.cosines(features, per_class)
        logits = _MARGINS[name](similarity, targets, term.margin, term.scale)
        return losses.cross_entropy(logits, targets, self._params.label_smoothing)

    def _uses(self, names: tuple[str, ...]) -> bool:
        return not self._terms.keys().isdisjoint(names)

    def _ask_teacher(self, images: np.ndarray) -> Tensor | None:
        if not self._teacher:
            return None
        self._teacher.eval()
        with paddle.no_grad():
            sized = _resized(images, self._teacher.info.preprocessing.size)
            return self._teacher(sized).astype("float32")

    def _recording_features(self) -> AbstractContextManager[list[Tensor]]:
        return head_inputs(self._model) if self._reads_head_input else nullcontext([])

    def _weigh_classes(self, counts: np.ndarray) -> Tensor | None:
        term, classes = self._terms.get("cross_entropy"), self._model.info.classes
        if not term or not term.class_weights:
            return None
        if not isinstance(term.class_weights, Mapping):
            balanced = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
            return paddle.to_tensor(balanced, "float32")
        weights = {str(name): weight for name, weight in term.class_weights.items()}
        for name in weights.keys() - set(classes):
            raise UserError(f"train.losses.cross_entropy.class_weights: there is no class {name}.")
        return paddle.to_tensor([weights.get(name, 1.0) for name in classes], "float32")


def _resized(images: np.ndarray, size: int) -> Tensor:
    if size != images.shape[1]:
        method = cv2.INTER_AREA if size < images.shape[1] else cv2.INTER_CUBIC
        images = np.stack([cv2.resize(x, (size, size), interpolation=method) for x in images])
    return paddle.to_tensor(images)
