"""A classifier's weighted losses, with the weights that only they need."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import cv2
import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.classifiers.model import losses
from paddleline.data.cache import Batch
from paddleline.errors import UserError
from paddleline.models.device_tensors import upload
from paddleline.tasks.classification import RETRIEVAL
from paddleline.tasks.classification.model.classifier import Classifier, head_inputs
from paddleline.tasks.classification.model.feature_distillation import FeatureDistillation
from paddleline.tasks.classification.model.hints import Hints
from paddleline.tasks.classification.model.loss_params import ON_FEATURES, ON_LOGITS, loss_terms
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.objective import BaseObjective

_MARGINS = {"arcface": losses.arcface_logits, "circle": losses.circle_logits}


class _Forward(NamedTuple):
    """What one pass gave."""

    outputs: Tensor
    auxiliary: list[Tensor]  # the logits of further heads
    features: Tensor  # what the head was given, or the embedding
    logits: Tensor  # the outputs or, for an embedding, those of a classifier on it
    teacher: Tensor | None


class Objective(BaseObjective):
    def __init__(
        self,
        model: Classifier,
        params: FitParams,
        class_counts: np.ndarray,
        teacher: Classifier | None = None,
        mimicry: FeatureDistillation | None = None,
        hints: Hints | None = None,
    ) -> None:
        """With `hints`, the targets' last columns are a teacher's cached features."""
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher
        self._feature_distillation = mimicry
        self._terms: dict[str, Any] = loss_terms(model.info.task, params.losses, bool(teacher))
        self._class_weights = self._weigh_classes(class_counts)
        self._gives_logits = model.info.task != RETRIEVAL
        needs_features = self._uses(ON_FEATURES) or hints is not None
        self._reads_head_input = self._gives_logits and needs_features
        self._add_class_vectors(len(class_counts))
        self._hints = hints
        if hints:
            self.own.update(hints.projections)

    def __call__(self, images: np.ndarray, targets: Tensor) -> Tensor:
        """The total loss."""
        return sum(self.losses(Batch({"images": images}, {"targets": targets})).values())

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        classes = len(self._model.info.classes)
        soft = upload(batch.targets["targets"])
        targets, hints = soft[:, :classes], soft[:, classes:]
        with self._hints.recording_maps() if self._hints else nullcontext([]) as maps:
            forward = self._forward(batch.inputs["images"])
        with paddle.amp.auto_cast(enable=False):
            weighted = {
                name: term.weight * self._loss(name, forward, targets)
                for name, term in self._terms.items()
            }
            if self._hints:
                taught = self._hints.losses(forward.features, hints, maps, batch.targets)
                weighted |= {name: self._params.hint_weight * own for name, own in taught.items()}
        return weighted

    def folded_in(self) -> AbstractContextManager[None]:
        return self._hints.with_teachers_head() if self._hints else nullcontext()

    def _forward(self, images: np.ndarray) -> _Forward:
        # Images are smaller than the model's early in training, and larger for a larger teacher.
        shape = min(images.shape[1:3], self._model.info.preprocessing.shape)
        distillation = self._feature_distillation
        with distillation.watching() if distillation else nullcontext():
            teacher = self._ask_teacher(images)
            with self._recording_features() as recorded:
                everything = self._model.all_outputs(_resized(images, shape))
                outputs, *auxiliary = (output.astype("float32") for output in everything)
        with paddle.amp.auto_cast(enable=False):
            features = recorded[-1].astype("float32").flatten(1) if recorded else outputs
            logits = self.own["classifier"](outputs) if "classifier" in self.own else outputs
        return _Forward(outputs, auxiliary if self._gives_logits else [], features, logits, teacher)

    def _loss(self, name: str, forward: _Forward, targets: Tensor) -> Tensor:
        term = self._terms[name]
        if name == "distillation":
            return self._model.distillation(
                forward.outputs, forward.teacher, term.temperature, term.symmetric
            )
        if name == "mimicry" and self._feature_distillation:
            return self._feature_distillation.loss()
        if name in ON_FEATURES:
            return self._on_features(name, forward.features, targets)
        loss = self._on_logits(name, forward.logits, targets, forward.teacher)
        for logits in forward.auxiliary:
            auxiliary = self._on_logits(name, logits, targets, forward.teacher)
            loss = loss + self._params.auxiliary_weight * auxiliary
        return loss

    def _on_logits(
        self, name: str, logits: Tensor, targets: Tensor, teacher: Tensor | None
    ) -> Tensor:
        term = self._terms[name]
        smoothing = self._params.label_smoothing
        match name:
            case "cross_entropy":
                return losses.cross_entropy(logits, targets, smoothing, self._class_weights)
            case "bce":
                return losses.binary_cross_entropy(logits, targets, smoothing)
            case "focal":
                return losses.sigmoid_focal(logits, targets, term.alpha, term.gamma)
        if teacher is not None and self._gives_logits:
            return losses.jensen_shannon(logits, functional.softmax(teacher))
        return losses.jensen_shannon(logits, losses.smoothed(targets, smoothing, targets.shape[1]))

    def _on_features(self, name: str, features: Tensor, targets: Tensor) -> Tensor:
        term = self._terms[name]
        if name == "triplet":
            return losses.triplet(features, targets.argmax(1), term.margin, term.normalize)
        class_vectors = self.own[name].weight.T
        if name == "center":
            return losses.center(features, class_vectors, targets)
        similarity = losses.cosines(features, class_vectors)
        logits = _MARGINS[name](similarity, targets, term.margin, term.scale)
        return losses.cross_entropy(logits, targets, self._params.label_smoothing)

    def _add_class_vectors(self, classes: int) -> None:
        """For each loss that compares features with their class."""
        names = [name for name in ("center", *_MARGINS) if name in self._terms]
        if not self._gives_logits and self._uses(ON_LOGITS):
            names.append("classifier")
        if not names:
            return
        with self._recording_features() as features:
            outputs = self._model.probe()
        width = (features or [outputs])[-1].shape[1]
        paddle.seed(self._params.seed)
        for name in names:
            bias = None if name == "classifier" else False
            self.own[name] = nn.Linear(width, classes, bias_attr=bias)

    def _uses(self, names: tuple[str, ...]) -> bool:
        return not self._terms.keys().isdisjoint(names)

    def _ask_teacher(self, images: np.ndarray) -> Tensor | None:
        if not self._teacher:
            return None
        self._teacher.eval()
        with paddle.no_grad():
            sized = _resized(images, self._teacher.info.preprocessing.shape)
            return self._teacher(sized).astype("float32")

    def _recording_features(self) -> AbstractContextManager[list[Tensor]]:
        return head_inputs(self._model) if self._reads_head_input else nullcontext([])

    def _weigh_classes(self, counts: np.ndarray) -> Tensor | None:
        term = self._terms.get("cross_entropy")
        if not term or not term.class_weights:
            return None
        if not isinstance(term.class_weights, Mapping):
            balanced = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
            return paddle.to_tensor(balanced, "float32")
        classes = self._model.info.classes
        weights = {str(name): weight for name, weight in term.class_weights.items()}
        for name in weights.keys() - set(classes):
            raise UserError(f"train.losses.cross_entropy.class_weights: there is no class {name}.")
        return paddle.to_tensor([weights.get(name, 1.0) for name in classes], "float32")


def _resized(images: np.ndarray, shape: tuple[int, ...]) -> Tensor:
    if shape != images.shape[1:3]:
        method = cv2.INTER_AREA if shape[0] < images.shape[1] else cv2.INTER_CUBIC
        images = np.stack([cv2.resize(x, shape[::-1], interpolation=method) for x in images])
    return upload(images)
