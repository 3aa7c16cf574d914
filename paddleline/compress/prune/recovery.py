"""Wins back what compression lost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import paddle
from paddle import nn

from paddleline.config.fit import FitParams, ScheduleParams
from paddleline.config.losses import Distillation, LossParams, Term
from paddleline.models.classifier import Classifier
from paddleline.training.tasks import FROM_TEACHER, ON_LOGITS, TRAINING, loss_terms


@contextmanager
def on_batch_statistics(model: Classifier) -> Iterator[list[nn.Layer]]:
    """Inference, except that batch norm follows the images that it sees. Yields those layers."""
    model.eval()
    norms = [layer for layer in model.network.sublayers() if hasattr(layer, "_variance")]
    for norm in norms:
        norm.train()
    with paddle.no_grad():
        yield norms
    model.eval()


def recalibrate(model: Classifier, batches: Iterable[np.ndarray]) -> None:
    """Make batch norm's statistics the mean of those of these batches."""
    with on_batch_statistics(model) as norms:
        momenta = [norm._momentum for norm in norms]
        for seen, images in enumerate(batches if norms else ()):
            for norm in norms:
                norm._momentum = seen / (seen + 1)
            model(paddle.to_tensor(images))
        for norm, momentum in zip(norms, momenta, strict=True):
            norm._momentum = momentum


def recovery_recipe(
    recipe: FitParams, task: str, epochs: int, lr: float, distillation: float, mimicry: float = 0
) -> FitParams:
    """As the model was trained, but briefly, with nothing frozen, and taught by its former self."""
    was_taught = not recipe.losses.terms.keys().isdisjoint(FROM_TEACHER)
    terms = loss_terms(task, recipe.losses, was_taught)
    # The others have weights of their own, which are not stored with a model.
    usable = {*(ON_LOGITS if TRAINING[task].outputs_are_classes else ()), "triplet"}
    kept = {name: term for name, term in terms.items() if name in usable}
    if distillation:
        kept["distillation"] = Distillation(weight=distillation)
    if mimicry:
        kept["mimicry"] = Term(weight=mimicry)
    changes = {"epochs": epochs, "lr": lr, "losses": LossParams.model_validate(kept)}
    afresh = {"schedule": ScheduleParams(), "head_lr": None, "freeze": (), "evaluate_every": 1}
    return recipe.model_copy(update=changes | afresh | {"start_size": 1})
