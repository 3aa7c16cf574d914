"""Models whose outputs vary, so that a comparison of them can fail."""

import numpy as np

from paddleline.config.preprocess import Preprocessing
from paddleline.models.classifier import Classifier
from paddleline.models.info import ModelInfo


def fresh_model(architecture="ResNet8", classes=10, size=32, seed=0):
    names = [f"class {i}" for i in range(classes)]
    rules = Preprocessing(size=size)
    info = ModelInfo(
        architecture=architecture, task="classification", classes=names, preprocessing=rules
    )
    return Classifier(info, seed)


def random_model(*args, **options):
    """With random batch-norm statistics, scales and biases."""
    model, random = fresh_model(*args, **options), np.random.default_rng(0)
    vectors = {key: values for key, values in model.weights().items() if values.ndim == 1}
    for key, values in vectors.items():
        low = 0.5 if key.endswith(("weight", "_variance")) else -0.25
        values[:] = random.uniform(low, low + 0.5, len(values))
    model.set_weights(vectors)
    return model


def model_for(data, seed=0):
    return Classifier(ModelInfo(architecture="ResNet8", **dict(data.info)), seed)


def random_images(count=3, size=32):
    return np.random.default_rng(0).integers(256, size=(count, size, size, 3), dtype=np.uint8)
