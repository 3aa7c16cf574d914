"""Images per second of full training steps: forward, backward and the optimizer."""

import numpy as np

from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.data.info import ModelInfo
from paddleline.tasks.detection.data.objects import Objects, padded
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.objective import Objective
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.training.speed import samples_per_second
from paddleline.vision.images.boxes import around

CLASSES = 5
OBJECTS = 8  # in each image


def training_speed(params: TrainParams, rules: Preprocessing, seconds: float) -> float:
    classes = list(map(str, range(CLASSES)))
    info = ModelInfo(architecture=params.model, task=TASK, classes=classes, preprocessing=rules)
    model = Detector(info)
    count = params.batch_size
    random = np.random.default_rng(0)
    points = random.uniform(0.2, 0.8, (count, OBJECTS, 2)) * rules.shape[::-1]
    extents = random.uniform(0.05, 0.3, (count, OBJECTS, 2)) * rules.shape[::-1]
    ids = random.integers(CLASSES, size=(count, OBJECTS))
    objects = map(Objects, around(points, extents), ids, np.zeros_like(ids))
    targets = padded(list(objects))
    return samples_per_second(model, Objective(model, params), targets, params, seconds)
