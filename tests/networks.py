"""Models whose outputs vary, so that a comparison of them can fail."""

import numpy as np
import pytest
from samples import picture

from paddleline.compress.prune.recovery import recalibrate
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.vision.images.params import Preprocessing

# One of each kind of block, at about the smallest size that it takes.
FAMILIES = {
    "ResNet18": 32,
    "ResNet50_vd": 40,
    "ResNeXt50_32x4d": 32,
    "SE_ResNet18_vd": 32,
    "SE_ResNeXt50_vd_32x4d": 32,
    "SprintNet": 32,
    "MobileNetV1_x0_25": 32,
    "MobileNetV2_x0_25": 32,
    "MobileNetV3_small_x0_35": 32,
    "PPLCNet_x0_25": 32,
    "ShuffleNetV2_x0_33": 32,
    "ShuffleNetV2_swish": 32,
    "VGG11": 64,
    "GoogLeNet": 64,
    "InceptionV3": 75,
    "InceptionV4": 75,
    "ViT_small_patch16_224": 32,
    "DINOv2_small": 28,
    "mobilenetv2_050": 32,
    "mobilenetv3_small_050": 32,
    "mobilenetv4_conv_small": 64,
    "lcnet_050": 32,
    "efficientnet_b0": 32,
    "convnext_atto": 32,
}
QUICK = ("MobileNetV3_small_x0_35", "ShuffleNetV2_x0_33")
every_family = pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in FAMILIES],
)


def fresh_model(architecture="ResNet8", classes=10, size=None, seed=0, **details):
    names = [f"class {i}" for i in range(classes)]
    rules = Preprocessing(size=size or FAMILIES.get(architecture, 32))
    info = ImageClassifierInfo(
        architecture=architecture, task="classification", classes=names, preprocessing=rules
    )
    return Classifier(info.model_copy(update=details), seed)


def random_model(*args, **options):
    """With random batch-norm statistics, scales and biases."""
    model, random = fresh_model(*args, **options), np.random.default_rng(0)
    vectors = {key: values for key, values in model.weights().items() if values.ndim == 1}
    for key, values in vectors.items():
        low = 0.5 if key.endswith(("weight", "_variance")) else -0.25
        values[:] = random.uniform(low, low + 0.5, len(values))
    model.set_weights(vectors)
    return model


def lively_model(name):
    """Random statistics let a deep network's signal fade, so these are measured instead.

    Centred activations would then make it chaotic, and blow rounding up, so they are shifted.
    """
    model = random_model(name)
    weights = model.weights()
    shifts = [key.replace("_mean", "bias") for key in weights if key.endswith("._mean")]
    model.set_weights({key: weights[key] + 0.5 for key in shifts})
    recalibrate(model, [photos_for(model, 16)])
    return model


def model_for(data, seed=0, architecture="ResNet8", **details):
    return Classifier(
        ImageClassifierInfo(architecture=architecture, **dict(data.info) | details), seed
    )


def photos_for(model, count=3):
    height, width = model.info.preprocessing.shape
    return np.stack([picture(i, (width, height), (40 * (i % 4), 60, 0)) for i in range(count)])


def same_weights(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


def random_images(count=3, size=32):
    return np.random.default_rng(0).integers(256, size=(count, size, size, 3), dtype=np.uint8)


def val_outputs(model, data):
    (images,) = data.val.evaluation_batches(model.info.preprocessing, len(data.val))
    return model.infer(images)
