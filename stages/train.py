"""Train the base model, and keep its best epoch."""

from pathlib import Path

from paddleline.config.plan import HINTS_FOLDER, PLAN_FILE, Plan
from paddleline.config.section import given
from paddleline.data.cache import open_cache
from paddleline.models.lineage import Step
from paddleline.training.params import BaseTrainParams
from paddleline.training.whole_run import as_planned, train_and_save


def run(
    params: BaseTrainParams, plan: Path, cache_dir: Path, out: Path, out_curves: Path, step: Step
) -> None:
    """`plan` is the search's folder for base, if there is a search."""
    data = open_cache(cache_dir, given(plan) and plan / HINTS_FOLDER)
    if given(plan):
        params, data = as_planned(Plan.read(plan / PLAN_FILE), params, data)
    train_and_save(params, data, out, out_curves, step)
