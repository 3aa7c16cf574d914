"""A start for a new head, in closed form: ridge regression on the backbone's features."""

import numpy as np
import paddle
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from paddleline.config.fit import FitParams
from paddleline.console import console, progress
from paddleline.data.cache import PackedSplit
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.classifier import Classifier
from paddleline.tasks.classification import Classification
from paddleline.training.layers import head_inputs
from paddleline.training.schedules import image_size

BATCH_SIZE = 32
RIDGES = np.logspace(-2, 2, 9)  # in units of the features' mean squared length


def solve_head(model: Classifier, images: PackedSplit, count: int, params: FitParams) -> None:
    """Fit it to `count` of the images. A random head's first gradients would harm the backbone."""
    head = model.layers()[model.heads[0]]
    is_plain = isinstance(head, paddle.nn.Linear) and head.bias is not None
    if model.info.task != Classification.name or not is_plain or len(images) < 2:
        needs = "needs single-label training images, and a head that is linear with a bias"
        if not params.epochs:
            raise UserError(f"Nothing would train the new head: train.solve_head {needs}.")
        console.print(f"The head starts at random, as train.solve_head {needs}.")
        return
    rows = np.random.default_rng(params.seed).permutation(len(images))[:count].tolist()
    rules = model.info.preprocessing
    rules = rules.at_size(image_size(params, rules.size, 1))
    with (
        accelerated(model, params.kernels),
        head_inputs(model) as seen,
        progress("reading features", -(-len(rows) // BATCH_SIZE)) as advance,
    ):
        for batch in images.evaluation_batches(rules, BATCH_SIZE, rows):
            model.infer(batch)
            advance()
    features = paddle.concat(seen).numpy().astype(float)
    targets = Classification().targets(images.labels[rows], len(model.info.classes))
    weight, bias = ridge_classifier(features, targets)
    name = model.heads[0]
    solved = {f"{name}.weight": weight, f"{name}.bias": bias}
    model.set_weights({key: values.astype(np.float32) for key, values in solved.items()})


def ridge_classifier(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ridge, and the scale that makes its outputs logits, are chosen by leaving one out."""
    centre, share = features.mean(0), targets.mean(0)
    left, sizes, right = np.linalg.svd(features - centre, full_matrices=False)
    projected, fits = left.T @ (targets - share), []
    for ridge in RIDGES * (np.square(sizes).sum() / len(features) or 1):
        kept = sizes**2 / (sizes**2 + ridge)
        leverage = np.square(left) @ kept + 1 / len(features)
        residuals = targets - share - left @ (kept[:, None] * projected)
        fits.append((*_best_scale(targets - residuals / (1 - leverage)[:, None], targets), ridge))
    _, scale, ridge = min(fits)
    weight = right.T @ ((sizes / (sizes**2 + ridge))[:, None] * projected)
    return scale * weight, scale * (share - centre @ weight)


def _best_scale(outputs: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The least cross-entropy, and the scale that gives it."""
    best = minimize_scalar(
        lambda scale: -(targets * log_softmax(scale * outputs, axis=1)).sum(), bounds=(0, 30)
    )
    return best.fun, best.x
