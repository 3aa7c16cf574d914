"""Brings a model within a budget, in one or more steps of cutting and recovering."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.compress.prune.budget import Budget, Limit
from paddleline.compress.prune.channels import OUTPUT
from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.profile import Profile
from paddleline.compress.prune.pruner import Plan, Pruner, whole_plan
from paddleline.compress.prune.recovery import SETTLING_STEPS, recalibrate, recalibrate_if_better
from paddleline.compress.prune.search import Search
from paddleline.console import console, warn
from paddleline.data.cache import BaseSplit, Cache
from paddleline.data.samplers import steps_per_epoch
from paddleline.data.tensors import Tensors
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.cost import macs_by_weight
from paddleline.models.model import Model, is_within
from paddleline.training.fit import fit
from paddleline.training.params import BaseFitParams
from paddleline.training.recipe import recovery_recipe

BATCH_SIZE = 96
# Bytes of a file for each parameter. INT8 also stores scales, and its head in float.
_BYTES = {"fp32": 4.02, "int8": 1.06}


def prune(
    model: Model,
    data: Cache,
    params: PruneParams,
    recipe: BaseFitParams,
    profile: Profile | None = None,
    checkpoints: Path | None = None,
) -> tuple[Model, dict[str, Any]]:
    """The smaller model, and an account of what was cut. `recipe` is how the model was trained."""
    if not len(data.train):
        noun = data.info.preprocessing.noun
        warn(f"There are no training {noun}s, so the pruned model cannot recover.")
    split: BaseSplit = data.train if len(data.train) else data.val

    def samples(of: Model) -> list[Tensors]:
        rules = of.info.preprocessing
        return split.sample_inputs(rules, params.images, rules.affordable(BATCH_SIZE))

    def study(of: Model) -> Pruner:
        return Pruner(of, samples(of), params.criterion, params.reconstruct, recipe.kernels)

    limits = _limits(model, params, profile)
    model, smaller = model.before_pruning(params, split, recipe.kernels)
    pruner = first = study(smaller)
    budget = Budget(smaller, pruner.channels, limits, params.multiple)
    goal = _choose_plan(pruner, budget, params, data.val, recipe)
    console.print(_describe(goal, pruner, budget))

    all_epochs = range(recipe.epochs if params.epochs is None else params.epochs)
    for step, epochs in enumerate(np.array_split(all_epochs, params.steps)[::-1], 1):
        pruner = study(smaller) if step > 1 else pruner
        plan = goal if step == params.steps else _on_the_way(first, goal, step / params.steps)
        smaller = pruner.cut(plan)
        if params.reconstruct:
            pruner.refit(smaller, plan, samples(smaller))
        else:
            with accelerated(smaller, recipe.kernels):
                recalibrate(smaller, samples(smaller))
        count = len(epochs) if len(data.train) else 0
        schedule = recovery_recipe(
            recipe, model.info.task, count, params.lr, params.distillation, params.mimicry
        )
        teacher = _teacher(model, smaller, params)
        fit(smaller, data, schedule, teacher=teacher, checkpoints=checkpoints)
        if count and count * steps_per_epoch(len(data.train), schedule.batch_size) < SETTLING_STEPS:
            recalibrate_if_better(smaller, data, schedule.batch_size)
    return smaller, _account(goal, first)


def _teacher(model: Model, student: Model, params: PruneParams) -> Model | None:
    if params.mimicry:  # their feature maps must line up
        return model.with_weights(model.weights(), preprocessing=student.info.preprocessing)
    return model if params.distillation else None


def _limits(model: Model, params: PruneParams, profile: Profile | None) -> list[Limit]:
    limits = [Limit("macs", (1, 0, 0, 0), params.macs * sum(macs_by_weight(model).values()))]
    if params.size_mb:
        limits.append(Limit("size_mb", (0, 0, _BYTES[params.precision] / 1e6, 0), params.size_mb))
    if params.latency_ms:
        if not profile or not profile.measurements:
            raise UserError("A latency budget needs measurements. Set profile.models to 8.")
        limits.append(Limit("latency_ms", profile.rates(params.precision), params.latency_ms))
    return limits


def _choose_plan(
    pruner: Pruner, budget: Budget, params: PruneParams, val: BaseSplit, recipe: BaseFitParams
) -> Plan:
    shape = whole_plan(pruner.model, pruner.channels)
    log_odds = np.zeros(len(shape.widths))
    if params.search != "uniform":
        search = Search(pruner, budget, val, params.images, recipe.kernels)
        log_odds = search.by_sensitivity()
        if params.search == "anneal":
            log_odds, shape = search.anneal(log_odds, params.trials, recipe.seed)
    plan = budget.widest(shape, log_odds)
    if plan:
        return plan
    costs = budget.costs(replace(shape, widths=budget.rounded(np.zeros(len(log_odds)), 1)))
    excess, key = max((costs @ limit.rates / limit.most, limit.key) for limit in budget.limits)
    least = excess * getattr(params, key)
    raise UserError(f"The pruning budget `{key}` is out of reach: it cannot go below {least:.2g}.")


def _on_the_way(pruner: Pruner, goal: Plan, progress: float) -> Plan:
    """Each step keeps the same share of what is left. Blocks and resolution go in the last."""
    widths = (
        g.blocks * round(g.width * (width / g.width) ** progress / g.blocks)
        for g, width in zip(pruner.channels.groups, goal.widths, strict=True)
    )
    return Plan(tuple(widths), pruner.model.info.preprocessing.nominal_size)


def _describe(plan: Plan, pruner: Pruner, budget: Budget) -> str:
    whole = whole_plan(pruner.model, pruner.channels)
    macs, _, params, _ = budget.costs(plan) / budget.costs(whole)
    size = pruner.model.info.preprocessing.at_size(plan.size).size_in_words()
    text = f"keeping {macs:.0%} of the MACs and {params:.0%} of the parameters, at {size}"
    if plan.removed:
        text += f", without {', '.join(sorted(plan.removed))}"
    locked = _account(plan, pruner)["left_whole"]
    if locked:
        text += f"; {len(locked)} of the channel groups must stay whole (see pruning.json)"
    return text


def _account(plan: Plan, pruner: Pruner) -> dict[str, Any]:
    groups = [
        (group, width)
        for group, width in zip(pruner.channels.groups, plan.widths, strict=True)
        if not all(is_within(key, plan.removed) for key, _ in group.filters)
    ]
    return {
        "size": plan.size,
        "removed_blocks": sorted(plan.removed),
        "channels": {g.name: {"of": g.width, "kept": w} for g, w in groups if not g.locked_by},
        "left_whole": {g.name: g.locked_by for g, _ in groups if g.locked_by not in (None, OUTPUT)},
    }
