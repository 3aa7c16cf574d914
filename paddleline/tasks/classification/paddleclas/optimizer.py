"""Optimizer: the update rule, weight decay and the learning-rate schedule."""

import math

from paddleline.tasks.classification.paddleclas.node import Node, Settings

_KINDS = {
    "Cosine": "cosine",
    "Linear": "linear",
    "Step": "step",
    "Piecewise": "piecewise",
    "MultiStepDecay": "piecewise",
    "ConstLR": "constant",
    "Constant": "constant",
}
_NAMES = {"Momentum": "momentum", "SGD": "momentum", "RMSProp": "rmsprop", "Adam": "adam"}


def import_optimizer(node: Node, epochs: int, model: str) -> Settings:
    settings = _update_rule(node)
    settings |= _weight_decay(node)
    settings["no_decay"] = _exempt_from_decay(node, model)
    clip_norm = node.number("clip_norm", None)
    if clip_norm:
        settings["clip"] = {"norm": clip_norm, "per_tensor": True}
    settings |= _schedule(node.child("lr"), epochs)
    return {f"train.{key}": value for key, value in settings.items()}


def _update_rule(node: Node) -> Settings:
    name = node.choice("name", {**_NAMES, "AdamW": "adamw"})
    settings: Settings = {"optimizer": name, "regularizer": "l2"}
    if name in ("adam", "adamw"):
        settings["betas"] = [node.number("beta1", 0.9), node.number("beta2", 0.999)]
        settings["epsilon"] = node.number("epsilon", 1e-8)
    else:
        settings["momentum"] = node.number("momentum", 0)
    if name == "momentum":
        settings["nesterov"] = node.take("use_nesterov", False)
    if name == "rmsprop":
        settings |= {"rho": node.number("rho", 0.95), "epsilon": node.number("epsilon", 1e-6)}
    node.leave_out("weights are always kept in float32", "multi_precision")
    return settings


def _weight_decay(node: Node) -> Settings:
    settings: Settings = {"weight_decay": node.number("weight_decay", 0)}
    if "regularizer" in node:
        regularizer = node.child("regularizer")
        settings["regularizer"] = regularizer.choice("name", {"L1": "l1", "L2": "l2"})
        settings["weight_decay"] = regularizer.number("coeff")
    return settings


def _exempt_from_decay(node: Node, model: str) -> list[str]:
    exempt = []
    # These two families exempt their batch norms in PaddleClas's code, not in their configs.
    if model.startswith(("MobileNetV3", "PPLCNet")):
        exempt.append("norm")
    if node.take("one_dim_param_no_weight_decay", False):
        exempt += ["norm", "bias"]
    for word in str(node.take("no_weight_decay_name", "")).split():
        if word.strip(".") not in ("norm", "bn", "bias", "pos_embed", "cls_token"):
            node.refuse("no_weight_decay_name", f"has {word}, and layers have other names here")
        exempt.append("norm" if "bn" in word else word.strip("."))
    return list(dict.fromkeys(exempt))


def _schedule(node: Node, epochs: int) -> Settings:
    kind = node.choice("name", _KINDS, "Constant")
    node.expect("last_epoch", -1)
    node.expect("by_epoch", False)
    node.expect("cycle", False)
    node.leave_out("progress has its own display", "verbose")
    warmup = min(node.number("warmup_epoch", 0), epochs)
    schedule: Settings = {"kind": kind}
    if kind == "piecewise" and "milestones" not in node and "learning_rate" not in node:
        peak, *later_rates = node.numbers("values")
        milestones = node.numbers("decay_epochs")
    else:
        peak = node.number("learning_rate")
        later_rates = []
        milestones = []
    if peak <= 0:
        node.stop("", "must have a rate above 0")

    if kind in ("cosine", "linear"):
        end_key = "eta_min" if kind == "cosine" else "end_lr"
        schedule["end"] = node.number(end_key, 0) / peak
        schedule["power"] = node.number("power", 1)
    elif kind == "step":
        schedule |= {"every": node.number("step_size"), "gamma": node.number("gamma")}
    elif "milestones" in node:
        milestones = node.numbers("milestones")
        schedule["gamma"] = node.number("gamma", 0.1)
    elif later_rates:
        schedule["factors"] = [float(f"{value / peak:.10g}") for value in later_rates]
    elif kind == "piecewise":
        why = "beside learning_rate, PaddleClas too cuts the rate tenfold every 30 epochs instead"
        node.leave_out(why, "decay_epochs", "values")
        milestones = [30 * cut for cut in range(1, max(2, math.ceil(epochs / 30)))]
    if milestones:  # PaddleClas counts them from the end of the warm-up
        schedule["milestones"] = [epoch + warmup for epoch in milestones]
    schedule["start"] = node.number("warmup_start_lr", 0) / peak
    prefixed = {f"schedule.{key}": value for key, value in schedule.items()}
    return {"lr": peak, "warmup": warmup / epochs, **prefixed}
