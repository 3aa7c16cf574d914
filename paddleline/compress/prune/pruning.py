"""Brings a model within a budget, in one or more steps of cutting and recovering."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.compress.budget import Budget, Limit
from paddleline.compress.channels import OUTPUT
from paddleline.compress.profile import Profile
from paddleline.compress.recovery import recalibrate, recovery_recipe
from paddleline.compress.search import Search
from paddleline.compress.surgery import Plan, Surgeon, whole_plan
from paddleline.config.fit import FitParams
from paddleline.config.prune import PruneParams
from paddleline.console import console, warn
from paddleline.data.cache import Cache, PackedSplit
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.classifier import Classifier, is_within
from paddleline.models.cost import macs_by_weight
from paddleline.training.fit import fit

BATCH_SIZE = 96
# Bytes of a file for each parameter. INT8 also stores scales, and its head in float.
_BYTES = {"fp32": 4.02, "int8": 1.06}


def prune(
    model: Classifier,
    data: Cache,
    params: PruneParams,
    recipe: FitParams,
    profile: Profile | None = None,
    checkpoints: Path | None = None,
) -> tuple[Classifier, dict[str, Any]]:
    """The smaller model, and an account of what was cut. `recipe` is how the model was trained."""
    if not len(data.train):
        warn("There are no training images, so the pruned model cannot recover.")
    images = data.train if len(data.train) else data.val

    def samples(of: Classifier) -> list[np.ndarray]:
        return images.sample_views(of.info.preprocessing, params.images, BATCH_SIZE)

    def study(of: Classifier) -> Surgeon:
        return Surgeon(of, samples(of), params.criterion, params.reconstruct, recipe.kernels)

    surgeon = first = study(model)
    budget = Budget(model, surgeon.channels, _limits(model, params, profile), params.multiple)
    goal = _choose_plan(surgeon, budget, params, data.val, recipe)
    console.print(_describe(goal, surgeon, budget))

    smaller = model
    for step, epochs in enumerate(np.array_split(range(params.epochs), params.steps)[::-1], 1):
        surgeon = study(smaller) if step > 1 else surgeon
        plan = goal if step == params.steps else _on_the_way(first, goal, step / params.steps)
        smaller = surgeon.cut(plan)
        if params.reconstruct:
            surgeon.refit(smaller, plan, samples(smaller))
        else:
            with accelerated(smaller, recipe.kernels):
                recalibrate(smaller, samples(smaller))
        count = len(epochs) if len(data.train) else 0
        schedule = recovery_recipe(
            recipe, model.info.task, count, params.lr, params.distillation, params.mimicry
        )
        fit(
            smaller,
            data,
            schedule,
            teacher=_teacher(model, smaller, params),
            checkpoints=checkpoints,
        )
    return smaller, _account(goal, first)


def _teacher(model: Classifier, student: Classifier, params: PruneParams) -> Classifier | None:
    if params.mimicry:  # their feature maps must line up
        return model.with_weights(model.weights(), preprocessing=student.info.preprocessing)
    return model if params.distillation else None


def _limits(model: Classifier, params: PruneParams, profile: Profile | None) -> list[Limit]:
    limits = [Limit("macs", (1, 0, 0, 0), params.macs * sum(macs_by_weight(model).values()))]
    if params.size_mb:
        limits.append(Limit("size_mb", (0, 0, _BYTES[params.precision] / 1e6, 0), params.size_mb))
    if params.latency_ms:
        if not profile or not profile.measurements:
            raise UserError("A latency budget needs measurements. Set profile.models to 8.")
        limits.append(Limit("latency_ms", profile.rates(params.precision), params.latency_ms))
    return limits


def _choose_plan(
    surgeon: Surgeon, budget: Budget, params: PruneParams, val: PackedSplit, recipe: FitParams
) -> Plan:
    shape = whole_plan(surgeon.model, surgeon.channels)
    leanings = np.zeros(len(shape.widths))
    if params.search != "uniform":
        search = Search(surgeon, budget, val, params.images, recipe.kernels)
        leanings = search.by_sensitivity()
        if params.search == "anneal":
            leanings, shape = search.anneal(leanings, params.trials, recipe.seed)
    if plan := budget.widest(shape, leanings):
        return plan
    costs = budget.costs(replace(shape, widths=budget.rounded(np.zeros(len(leanings)), 1)))
    excess, key = max((costs @ limit.rates / limit.most, limit.key) for limit in budget.limits)
    least = excess * getattr(params, key)
    raise UserError(f"The pruning budget `{key}` is out of reach: it cannot go below {least:.2g}.")


def _on_the_way(surgeon: Surgeon, goal: Plan, progress: float) -> Plan:
    """Each step keeps the same share of what is left. Blocks and resolution go in the last."""
    widths = (
        g.blocks * round(g.width * (width / g.width) ** progress / g.blocks)
        for g, width in zip(surgeon.channels.groups, goal.widths, strict=True)
    )
    return Plan(tuple(widths), surgeon.model.info.preprocessing.size)


def _describe(plan: Plan, surgeon: Surgeon, budget: Budget) -> str:
    whole = whole_plan(surgeon.model, surgeon.channels)
    macs, _, params, _ = budget.costs(plan) / budget.costs(whole)
    text = f"keeping {macs:.0%} of the MACs and {params:.0%} of the parameters, at {plan.size} px"
    if plan.removed:
        text += f", without {', '.join(sorted(plan.removed))}"
    if locked := _account(plan, surgeon)["left_whole"]:
        text += f"; {len(locked)} of the channel groups must stay whole (see pruning.json)"
    return text


def _account(plan: Plan, surgeon: Surgeon) -> dict[str, Any]:
    groups = [
        (group, width)
        for group, width in zip(surgeon.channels.groups, plan.widths, strict=True)
        if not all(is_within(key, plan.removed) for key, _ in group.filters)
    ]
    return {
        "size": plan.size,
        "removed_blocks": sorted(plan.removed),
        "channels": {g.name: {"of": g.width, "kept": w} for g, w in groups if not g.locked_by},
        "left_whole": {g.name: g.locked_by for g, _ in groups if g.locked_by not in (None, OUTPUT)},
    }
