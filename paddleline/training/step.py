"""One optimizer step, shared by training and by the measurement of its speed."""

import math
import warnings

import numpy as np
import paddle

from paddleline.config.train import FitParams
from paddleline.errors import UserError
from paddleline.models.classifier import Classifier
from paddleline.training.losses import LOSSES
from paddleline.training.optimizers import make_optimizer

warnings.filterwarnings("ignore", "When training, we now always track global mean and variance")


class TrainingStep:
    def __init__(self, model: Classifier, params: FitParams) -> None:
        self._model = model
        self._loss = LOSSES[model.info.task]
        self._smoothing = params.label_smoothing
        self._optimizer = make_optimizer(model, params)

    def __call__(self, images: np.ndarray, targets: np.ndarray, lr: float) -> float:
        """Learn from one batch, and return its loss."""
        logits = self._model(paddle.to_tensor(images))
        loss = self._loss(logits, paddle.to_tensor(targets), self._smoothing)
        if not math.isfinite(value := float(loss)):
            raise UserError(f"The loss became {value} at a learning rate of {lr:.2g}. Lower `lr`.")
        loss.backward()
        self._optimizer.set_lr(lr)
        self._optimizer.step()
        self._optimizer.clear_grad(set_to_zero=False)
        return value
