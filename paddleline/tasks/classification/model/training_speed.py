"""Images per second of full training steps: forward, backward and the optimizer."""

from statistics import median
from time import perf_counter

import numpy as np

from paddleline.data.cache import Batch
from paddleline.kernels.accelerate import accelerated
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.data.targets import multi_hot
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.training.step import TrainingStep
from paddleline.vision.images.params import Preprocessing

CLASSES = 10
WARMUP_STEPS = 2
MIN_STEPS = 3


def training_speed(params: TrainParams, rules: Preprocessing, seconds: float) -> float:
    """The rate of the median step, on random images."""
    classes = [str(i) for i in range(CLASSES)]
    info = ModelInfo(
        architecture=params.model, task=SINGLE_LABEL, classes=classes, preprocessing=rules
    )
    model = Classifier(info)
    random = np.random.default_rng(0)
    images = random.integers(256, size=model.input_spec(params.batch_size).shape, dtype=np.uint8)
    targets = multi_hot(random.integers(CLASSES, size=(len(images), 1), dtype=np.int32), CLASSES)
    batch = Batch({"images": images}, {"targets": targets})
    step = TrainingStep(model, Objective(model, params, targets.sum(0)), params)

    times: list[float] = []
    with accelerated(model, params.kernels):
        while len(times) < WARMUP_STEPS + MIN_STEPS or sum(times[WARMUP_STEPS:]) < seconds:
            started = perf_counter()
            step(*batch, 1e-4, len(times), len(images))
            times.append(perf_counter() - started)
    return len(images) / median(times[WARMUP_STEPS:])
