"""A start for a new head, in closed form: ridge regression on the backbone's features."""

import math
from collections.abc import Sequence

import numpy as np
import paddle

from paddleline.classes.data.targets import multi_hot
from paddleline.classes.model.ridge import Ridge
from paddleline.console import console, progress
from paddleline.data.tensors import Floats
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.kernels.params import Kernels
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.tasks.classification.model.classifier import Classifier, head_inputs
from paddleline.tasks.classification.model.params import FitParams
from paddleline.vision.images.params import Preprocessing

BATCH_SIZE = 32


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
    weight, bias = ridge_classifier(features, targets)
    name = model.heads[0]
    solved = {f"{name}.weight": weight, f"{name}.bias": bias}
    model.set_weights({key: values.astype(np.float32) for key, values in solved.items()})


def features_of(
    model: Classifier,
    images: PackedSplit,
    rows: Sequence[int],
    rules: Preprocessing,
    kernels: Kernels = "auto",
) -> Floats:
    """What the head is given."""
    features = []
    with (
        accelerated(model, kernels),
        head_inputs(model) as seen,
        progress("reading features", math.ceil(len(rows) / BATCH_SIZE)) as advance,
    ):
        for batch in images.evaluation_batches(rules, BATCH_SIZE, rows):
            model.infer(batch)
            features.append(seen.pop().flatten(1).numpy())
            advance()
    return np.concatenate(features)


def ridge_classifier(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight and the bias."""
    solution = Ridge(features).classifier(targets)
    return solution.weight, solution.bias
