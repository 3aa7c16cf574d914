"""Feature distillation from a teacher's cached features (after Romero et al., 2014).

A label says a few bits about an image, and a strong network's features say hundreds. That keeps
a small network from forgetting what it knew while it fits a few thousand labels.
"""

import numpy as np
from paddle import Tensor, nn
from paddle.nn import functional

from paddleline.classes.model.ridge import Ridge
from paddleline.kernels.params import Kernels
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.head import features_of

IMAGES = 1000
LENGTH = 10  # of the projection's outputs at first. Adam's steps would soon upset shorter ones.


def solved_projection(
    model: Classifier, images: PackedSplit, hints: np.ndarray, kernels: Kernels
) -> nn.Linear:
    """From the model's features to the teacher's. A random one would harm the backbone."""
    rows = np.random.default_rng(0).permutation(len(images))[:IMAGES].tolist()
    features = features_of(model, images, rows, model.info.preprocessing, kernels)
    solution = Ridge(features).regression(hints[rows].astype(float)).scaled(LENGTH)
    projection = nn.Linear(*solution.weight.shape)
    projection.weight.set_value(solution.weight.astype(np.float32))
    projection.bias.set_value(solution.bias.astype(np.float32))
    return projection


def hint_loss(projected: Tensor, hints: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(projected, hints).mean()
