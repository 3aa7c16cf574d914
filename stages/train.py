"""Train the base model, and keep its best epoch."""

from pathlib import Path

from paddleline.config.plan import HINTS_FOLDER, PLAN_FILE, Plan
from paddleline.data.cache import open_cache
from paddleline.models.lineage import Step
from paddleline.training.params import BaseTrainParams
from paddleline.training.whole_run import as_planned, train_and_save


def run(
    params: BaseTrainParams, search: Path, cache_dir: Path, out: Path, out_curves: Path, step: Step
) -> None:
    """If there is a search, its folder has a plan for base and the teacher's features."""
    if (search / PLAN_FILE).exists():
        data = open_cache(cache_dir, search / HINTS_FOLDER)
        params, data = as_planned(Plan.read(search / PLAN_FILE), params, data)
    else:
        data = open_cache(cache_dir)
    train_and_save(params, data, out, out_curves, step)
