"""Images per second of full training steps: forward, backward and the optimizer."""

from statistics import median
from time import perf_counter

import numpy as np

from paddleline.config.preprocess import Preprocessing
from paddleline.config.train import TrainParams
from paddleline.kernels.accelerate import accelerated
from paddleline.models.classifier import Classifier
from paddleline.models.info import ModelInfo
from paddleline.tasks.classification import Classification
from paddleline.training.objective import Objective
from paddleline.training.step import TrainingStep

CLASSES = 10
WARMUP_STEPS, MIN_STEPS = 2, 3


def training_speed(params: TrainParams, rules: Preprocessing, seconds: float) -> float:
    """The rate of the median step, on random images."""
    task, classes = Classification(), [str(i) for i in range(CLASSES)]
    info = ModelInfo(
        architecture=params.model, task=task.name, classes=classes, preprocessing=rules
    )
    model = Classifier(info)
    random = np.random.default_rng(0)
    images = random.integers(256, size=model.input_spec(params.batch_size).shape, dtype=np.uint8)
    targets = task.targets(random.integers(CLASSES, size=(len(images), 1), dtype=np.int32), CLASSES)
    learn = TrainingStep(model, Objective(model, params, targets.sum(0)), params)

    times: list[float] = []
    with accelerated(model, params.kernels):
        while len(times) < WARMUP_STEPS + MIN_STEPS or sum(times[WARMUP_STEPS:]) < seconds:
            started = perf_counter()
            learn(images, targets, 1e-4, len(times), len(images))
            times.append(perf_counter() - started)
    return len(images) / median(times[WARMUP_STEPS:])
