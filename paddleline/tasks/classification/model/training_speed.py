"""Images per second of full training steps: forward, backward and the optimizer."""

import numpy as np

from paddleline.classifiers.data import multi_hot
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.training.speed import samples_per_second
from paddleline.vision.images.params import Preprocessing

CLASSES = 10


def training_speed(params: TrainParams, rules: Preprocessing, seconds: float) -> float:
    """The rate of the median step, on random images."""
    classes = [str(i) for i in range(CLASSES)]
    info = ImageClassifierInfo(
        architecture=params.model, task=SINGLE_LABEL, classes=classes, preprocessing=rules
    )
    model = Classifier(info)
    targets = multi_hot(np.arange(params.batch_size, dtype=np.int32)[:, None] % CLASSES, CLASSES)
    objective = Objective(model, params, targets.sum(0))
    return samples_per_second(model, objective, {"targets": targets}, params, seconds)
