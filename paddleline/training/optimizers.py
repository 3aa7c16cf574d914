"""Paddle's optimizers, set up from params; their state, and the course of their rate."""

import math
from bisect import bisect_right
from collections.abc import Collection, Mapping
from statistics import median

import paddle
from paddle import Tensor, nn, optimizer, regularizer

from paddleline.kernels import adam
from paddleline.kernels.accelerate import kernels_for, matrix_product
from paddleline.training.muon import Muon
from paddleline.training.params import BaseFitParams

USUAL_WEIGHT = 0.1  # root mean square, of a filter


def make_optimizer(
    learned: Mapping[str, Tensor],
    heads: Collection[str],
    spared: Collection[str],
    params: BaseFitParams,
) -> optimizer.Optimizer:
    """`heads` names the tensors that learn at `head_lr`, and `spared` those that do not decay."""
    decaying = {p.name for key, p in learned.items() if key not in spared}
    _set_rates_and_penalties(learned, heads, decaying, params)
    clip = nn.ClipGradByNorm if params.clip.per_tensor else nn.ClipGradByGlobalNorm
    common = {
        "parameters": list(learned.values()),
        "grad_clip": clip(params.clip.norm) if params.clip.norm else None,
    }
    lr = params.lr
    epsilon = params.epsilon
    kernels = kernels_for(learned.values(), params.kernels)
    adam_module = optimizer if kernels == "stock" else adam
    match params.optimizer:
        case "momentum":
            return optimizer.Momentum(lr, params.momentum, use_nesterov=params.nesterov, **common)
        case "rmsprop":
            return optimizer.RMSProp(lr, params.rho, epsilon, params.momentum, **common)
        case "adam":
            return adam_module.Adam(lr, *params.betas, epsilon, **common)
    decay = {"weight_decay": params.weight_decay, "apply_decay_param_fun": decaying.__contains__}
    if params.optimizer == "muon":
        product = matrix_product(kernels)
        return Muon(params.momentum, product, lr, *params.betas, epsilon, **decay, **common)
    return adam_module.AdamW(lr, *params.betas, epsilon, **decay, **common)


def _set_rates_and_penalties(
    learned: Mapping[str, Tensor], heads: Collection[str], decaying: set[str], params: BaseFitParams
) -> None:
    """Paddle reads a parameter's relative rate and its penalty from the parameter itself."""
    penalty = regularizer.L1Decay if params.regularizer == "l1" else regularizer.L2Decay
    head_lr = params.head_lr or params.lr
    body_lr = params.lr * (_filter_scale(learned) if params.relative_lr else 1)
    for key, parameter in learned.items():
        coupled = parameter.name in decaying and not params.decouples_decay
        parameter.regularizer = penalty(params.weight_decay) if coupled else None
        rate = head_lr if key in heads else body_lr
        parameter.optimize_attr["learning_rate"] = rate / params.lr


def _filter_scale(learned: Mapping[str, Tensor]) -> float:
    """Return the median size of the filters' weights, relative to the usual one.

    Adam's steps have one size, but pretraining leaves weights anywhere from 0.03 to 0.25.
    """
    sizes = [float(p.square().mean().sqrt()) for p in learned.values() if p.ndim == 4]
    return median(sizes) / USUAL_WEIGHT if sizes else 1


def optimizer_state(
    chosen: optimizer.Optimizer, learned: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """Return the optimizer's accumulators, named after the keys of `learned`.

    Paddle's own names are not stable: they number every layer that the process has ever made.
    """
    keys = {parameter.name: key for key, parameter in learned.items()}
    if not chosen._accumulators:  # Paddle would make them at the first step
        chosen.helper = paddle.base.layer_helper.LayerHelper(type(chosen).__name__)
        block = paddle.base.framework.default_main_program().global_block()
        chosen._create_accumulators(block, [p for p in chosen._parameter_list if p.name in keys])
    return {
        f"{kind}/{keys[name]}": tensor
        for kind, tensors in chosen._accumulators.items()
        for name, tensor in tensors.items()
    }


def without_decay(layers: nn.Layer, words: Collection[str]) -> set[str]:
    """Return the keys of the parameters that `words` exempt from weight decay.

    `norm` stands for normalization layers, `bias` for other biases, and any other word for the
    keys that contain it.
    """
    substrings = set(words) - {"norm", "bias"}
    exempt = set()
    for layer_name, layer in layers.named_sublayers(include_self=True):
        is_norm = "Norm" in type(layer).__name__
        for name, _ in layer.named_parameters(include_sublayers=False):
            key = f"{layer_name}.{name}".lstrip(".")
            kind = "norm" if is_norm else name
            if kind in words or any(substring in key for substring in substrings):
                exempt.add(key)
    return exempt


def rate_share(params: BaseFitParams, step: int, steps_per_epoch: int) -> float:
    """As a share of the peak."""
    schedule = params.schedule
    steps = params.epochs * steps_per_epoch
    rise = round(params.warmup * steps)
    if step < rise:
        return schedule.start + (1 - schedule.start) * (step + 1) / rise
    done = (step - rise) / (steps - rise)
    match schedule.kind:
        case "cosine":
            return schedule.end + (1 - schedule.end) * (1 + math.cos(math.pi * done)) / 2
        case "linear":
            return schedule.end + (1 - schedule.end) * math.pow(1 - done, schedule.power)
        case "step":
            steps_between_cuts = max(1, int(schedule.every * steps_per_epoch))
            return schedule.gamma ** ((step - rise) // steps_between_cuts)
        case "piecewise":
            cuts = bisect_right(schedule.milestones, step / steps_per_epoch)
            return (1, *schedule.factors)[cuts] if schedule.factors else schedule.gamma**cuts
    return 1
