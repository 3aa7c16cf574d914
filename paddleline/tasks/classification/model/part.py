"""How a classifier starts, and what it learns from."""

from pathlib import Path

import numpy as np

from paddleline.classes.data.targets import NO_LABEL
from paddleline.classes.model.rewind import rewind
from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.models.imported import ImportedModel
from paddleline.models.model import Weights
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.feature_distillation import FeatureDistillation
from paddleline.tasks.classification.model.head import solve_head
from paddleline.tasks.classification.model.hints import Hints
from paddleline.tasks.classification.model.imported import imported_classifier
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.tasks.classification.model.start import starting_model, starting_teacher
from paddleline.training.part import ModelPart

FEATURE_IMAGES = 64  # on which feature distillation pairs the channels
REWIND_SHARES = (0, 0.2, 0.4, 0.6)


class ClassifierPart(ModelPart):
    model_class = Classifier

    def start(self, train: TrainParams, data: Cache) -> tuple[Classifier, Classifier | None]:
        model = starting_model(train, data.info)
        needs_head = not model.inherits_head or (model.has_new_classes and not train.epochs)
        if train.solve_head and needs_head:
            solve_head(model, data.train, train.solve_head, train)
        return model, starting_teacher(train, model)

    def finish(self, model: Classifier, start: Weights, train: TrainParams, data: Cache) -> None:
        if train.rewind and train.epochs and model.info.task == SINGLE_LABEL:
            rewind(model, start, data.val, train.kernels, REWIND_SHARES)

    def imported(self, file: Path, data: Cache) -> ImportedModel:
        return imported_classifier(file, data.info)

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


PART = ClassifierPart()
