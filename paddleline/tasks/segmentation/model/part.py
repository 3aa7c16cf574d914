"""How a segmenter starts, and what it learns from."""

from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.tasks.segmentation.model.augment_check import SpotCheck
from paddleline.tasks.segmentation.model.objective import Objective
from paddleline.tasks.segmentation.model.params import FitParams, TrainParams
from paddleline.tasks.segmentation.model.segmenter import Segmenter, starting_model
from paddleline.training.augmentation import Augmentation
from paddleline.training.part import ModelPart
from paddleline.vision.backbones.dense_start import starting_teacher


class SegmenterPart(ModelPart):
    model_class = Segmenter

    def start(self, train: TrainParams, data: Cache) -> tuple[Segmenter, Segmenter | None]:
        model = starting_model(train, data.info)
        teacher = starting_teacher(train, model)
        if teacher and teacher.probe().shape != model.probe().shape:
            raise UserError("train.teacher must have this model's preprocess.cell.")
        return model, teacher

    def augmentation(self, model: Segmenter, train: TrainParams, data: Cache) -> Augmentation:
        return SpotCheck(model, data.train, train).outcome()

    def objective(
        self, model: Segmenter, params: FitParams, data: Cache, teacher: Segmenter | None
    ) -> Objective:
        if not params.label_weight and not (teacher and params.distillation):
            raise UserError("train.label_weight is 0, and there is no teacher to learn from.")
        return Objective(model, params, data.train.class_pixels, teacher)


PART = SegmenterPart()
