"""How a classifier starts, and what it learns from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from paddleline.classifiers.data import NO_LABEL
from paddleline.classifiers.model.part import ClassModelPart, has_linear_head
from paddleline.config.section import given
from paddleline.console import console, headline
from paddleline.data.cache import Cache
from paddleline.data.names import some
from paddleline.data.tensors import Floats
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.imported import ImportedModel
from paddleline.models.info import described_in
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.augment_check import ImageCheck
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.feature_distillation import FeatureDistillation
from paddleline.tasks.classification.model.features import features_of
from paddleline.tasks.classification.model.hints import Hints
from paddleline.tasks.classification.model.imported import imported_classifier
from paddleline.tasks.classification.model.mismatch import require_match
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.tasks.classification.model.start import starting_model, starting_teacher
from paddleline.threads import thread_limit
from paddleline.training.augmentation import Augmentation
from paddleline.vision.images.params import Preprocessing

FEATURE_IMAGES = 64  # on which feature distillation pairs the channels
REWIND_SHARES = (0, 0.2, 0.4, 0.6, 1)


class ClassifierPart(ClassModelPart):
    model_class = Classifier

    def start(self, train: TrainParams, data: Cache) -> tuple[Classifier, Classifier | None]:
        model = starting_model(train, data.info)
        needs_head = not model.inherits_head or (model.has_new_classes and not train.epochs)
        if data.folds is not None:
            pass  # each fold fits a linear probe of its own
        elif train.solve_head and needs_head:
            self._solve_any_head(model, data.train, train)
        elif not train.epochs and model.info.embedding is None and not described_in(train.weights):
            _require_match(model, train, data)
        return model, starting_teacher(train, model)

    def augmentation(self, model: Classifier, train: TrainParams, data: Cache) -> Augmentation:
        return ImageCheck(model, data.train, train).outcome()

    def features(
        self, model: Classifier, split: PackedSplit, rows: Sequence[int], train: TrainParams
    ) -> Floats:
        return features_of(model, split, rows, model.info.preprocessing, train.kernels)

    def rewind_shares(self, model: Classifier, train: TrainParams) -> Sequence[float]:
        return REWIND_SHARES if train.rewind and model.info.embedding is None else [0]

    def _solve_any_head(self, model: Classifier, images: PackedSplit, train: TrainParams) -> None:
        if has_linear_head(model) and len(images) > 1:
            self.solve_head(model, images, train)
            return
        needs = "needs training images with classes, and a head that is linear with a bias"
        if not train.epochs:
            raise UserError(f"Nothing would train the new head: train.solve_head {needs}.")
        console.print(f"The head starts at random, as train.solve_head {needs}.")

    def imported(self, file: Path, data: Cache) -> ImportedModel:
        def classify(rules: Preprocessing, batches: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            own = imported_classifier(file, data.info.model_copy(update={"preprocessing": rules}))
            return map(Runtime(own.model.SerializeToString(), thread_limit()), batches)

        model = imported_classifier(file, data.info)
        require_match(file.name, classify, data)
        headline(f"imported, with the outputs {some(data.info.classes, 3)}")
        return model

    def objective(
        self, model: Classifier, params: FitParams, data: Cache, teacher: Classifier | None
    ) -> Objective:
        images: PackedSplit = data.train
        labels = images.labels[images.labels != NO_LABEL]
        counts = np.bincount(labels, minlength=len(model.info.classes))
        features = None
        if teacher and "mimicry" in params.losses.terms:
            if params.start_size < 1:
                raise UserError("train.losses.mimicry needs a train.start_size of 1.")
            (views,) = images.sample_views(model.info.preprocessing, FEATURE_IMAGES, FEATURE_IMAGES)
            features = FeatureDistillation(model, teacher, views)
        hints = None
        if images.hints is not None and params.hint_weight:
            hints = Hints(model, images, params.augment.keeps_places, params.kernels)
        return Objective(model, params, counts, teacher, features, hints)


def _require_match(model: Classifier, train: TrainParams, data: Cache) -> None:
    """For weights that come with a head, but without the names of its classes."""

    def classify(rules: Preprocessing, batches: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        own = model.with_weights(model.weights(), preprocessing=rules)
        with accelerated(own, train.kernels):
            yield from map(own.infer, batches)

    if model.inherits_head:
        info = data.info.model_copy(update={"preprocessing": model.info.preprocessing})
        name = train.weights.name if given(train.weights) else train.model
        require_match(name, classify, replace(data, info=info))


PART = ClassifierPart()
