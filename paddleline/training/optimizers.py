"""Optimizers, and the schedule of their learning rate."""

import math

import paddle
from paddle import nn

from paddleline.config.train import FitParams

MOMENTUM = 0.9


def warm_cosine(step: int, steps: int, warmup: float) -> float:
    """The share of the peak rate at a step: a straight rise, then half a cosine down to zero."""
    rise = round(warmup * steps)
    if step < rise:
        return (step + 1) / rise
    return (1 + math.cos(math.pi * (step - rise) / (steps - rise))) / 2


def make_optimizer(model: nn.Layer, params: FitParams) -> paddle.optimizer.Optimizer:
    learned = [p for p in model.parameters() if not p.stop_gradient]
    # Biases and batch-norm scales do not decay: that only costs accuracy (He et al., 2018).
    groups = [
        {"params": [p for p in learned if p.ndim > 1], "weight_decay": params.weight_decay},
        {"params": [p for p in learned if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if params.optimizer == "momentum":
        return paddle.optimizer.Momentum(params.lr, MOMENTUM, groups)
    return paddle.optimizer.AdamW(params.lr, parameters=groups)
