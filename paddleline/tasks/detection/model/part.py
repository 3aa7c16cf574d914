"""How a detector starts, and what it learns from."""

import math

import numpy as np

from paddleline.config.section import given
from paddleline.console import warn
from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.split import BoxSplit
from paddleline.tasks.detection.model.augment_check import ObjectCheck
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.objective import Objective
from paddleline.tasks.detection.model.params import FitParams, TrainParams
from paddleline.tasks.detection.model.start import starting_model
from paddleline.training.augmentation import Augmentation
from paddleline.training.part import ModelPart
from paddleline.vision.backbones.dense_start import starting_teacher
from paddleline.vision.images.boxes import VISIBLE_SIDE, sides
from paddleline.vision.images.resize import placement

SPARE_BOXES = 1.5  # times the objects of the fullest image
MANY_INVISIBLE = 0.02  # share of the objects


class DetectorPart(ModelPart):
    model_class: type[Detector] = Detector
    objective_class: type[Objective] = Objective
    boxes_step = 100  # `max_boxes` is a multiple of this

    def untrained(self, train: TrainParams, data: Cache) -> Detector:
        fullest = data.train.counts.max(initial=1).clip(1)
        max_boxes = self.boxes_step * math.ceil(SPARE_BOXES * fullest / self.boxes_step)
        return starting_model(train, data.info, max_boxes, self.model_class)

    def start(self, train: TrainParams, data: Cache) -> tuple[Detector, Detector | None]:
        model = self.untrained(train, data)
        _warn_of_invisible_objects(data.train, model.info.preprocessing)
        if model.network.has_proposals and given(train.teacher.weights):
            raise UserError(f"train.teacher is set, but this {train.model} cannot follow one.")
        return model, starting_teacher(train, model)

    def augmentation(self, model: Detector, train: TrainParams, data: Cache) -> Augmentation:
        return ObjectCheck(model, data.train, train).outcome()

    def objective(
        self, model: Detector, params: FitParams, data: Cache, teacher: Detector | None
    ) -> Objective:
        if not params.label_weight and not (teacher and params.distillation):
            raise UserError("train.label_weight is 0, and there is no teacher to learn from.")
        return self.objective_class(model, params, teacher)


def _warn_of_invisible_objects(split: BoxSplit, rules: Preprocessing) -> None:
    scales = np.reshape([placement(shape, rules).scale for shape in split.shapes.tolist()], (-1, 2))
    seen = sides(split.all_objects.boxes) * scales.repeat(split.counts, axis=0)
    count = int((seen.min(1) < VISIBLE_SIDE).sum())
    if count > MANY_INVISIBLE * len(seen):
        warn(
            f"At {rules.size_in_words()}, {count:,} of {len(seen):,} objects are under "
            f"{VISIBLE_SIDE} px across, too small to be found. See preprocess.size."
        )


PART = DetectorPart()
