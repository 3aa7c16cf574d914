"""A start for a new head, in closed form: ridge regression on the backbone's features."""

import numpy as np
import paddle

from paddleline.classes.data.targets import multi_hot
from paddleline.classes.model.ridge import Ridge
from paddleline.console import console
from paddleline.errors import UserError
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.features import features_of
from paddleline.tasks.classification.model.params import FitParams


def solve_head(model: Classifier, images: PackedSplit, count: int, params: FitParams) -> None:
    """Fit it to `count` of the images. A random head's first gradients would harm the backbone."""
    head = model.layers()[model.heads[0]]
    is_plain = isinstance(head, paddle.nn.Linear) and head.bias is not None
    if model.info.task != SINGLE_LABEL or not is_plain or len(images) < 2:
        needs = "needs single-label training images, and a head that is linear with a bias"
        if not params.epochs:
            raise UserError(f"Nothing would train the new head: train.solve_head {needs}.")
        console.print(f"The head starts at random, as train.solve_head {needs}.")
        return
    rows = np.random.default_rng(params.seed).permutation(len(images))[:count].tolist()
    rules = params.rules_for_epoch(model.info.preprocessing, 1)
    features = features_of(model, images, rows, rules, params.kernels)
    targets = multi_hot(images.labels[rows], len(model.info.classes))
    model.set_weights(Ridge(features).classifier(targets).weights_of(model.heads[0]))
