"""Train a further candidate of the search, as base is trained."""

from pathlib import Path

from paddleline.config.plan import Plan
from paddleline.data.cache import open_cache
from paddleline.models.lineage import Step
from paddleline.training.params import BaseTrainParams
from paddleline.training.whole_run import as_planned, train_and_save


def run(
    params: BaseTrainParams,
    plan: Path,
    hints: Path,
    cache_dir: Path,
    out: Path,
    out_curves: Path,
    step: Step,
) -> None:
    params, data = as_planned(Plan.read(plan), params, open_cache(cache_dir, hints))
    train_and_save(params, data, out, out_curves, step)
