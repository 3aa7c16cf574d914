"""Train a further candidate of the search, as base is trained."""

from pathlib import Path

from paddleline.config.train import TrainParams
from paddleline.data.cache import open_cache
from paddleline.models.lineage import Step
from paddleline.search.plan import Plan
from stages.train import train


def run(
    params: TrainParams,
    plan: Path,
    hints: Path,
    cache_dir: Path,
    out: Path,
    out_curves: Path,
    step: Step,
) -> None:
    train(*Plan.read(plan).applied(params, open_cache(cache_dir, hints)), out, out_curves, step)
