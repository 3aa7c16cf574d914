"""Train the base model, and keep its best epoch."""

from pathlib import Path

from paddleline.config.section import given
from paddleline.config.train import TrainParams
from paddleline.data.cache import Cache, open_cache
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.storage import save_model
from paddleline.search.plan import HINTS_FOLDER, PLAN_FILE, Plan
from paddleline.tasks.registry import TASKS
from paddleline.training.checkpoints import checkpoints_for
from paddleline.training.curves import curves
from paddleline.training.devices import use_device
from paddleline.training.fit import fit
from paddleline.training.head import solve_head
from paddleline.training.recipe import write_recipe
from paddleline.training.start import starting_model, starting_teacher


def run(
    params: TrainParams, plan: Path, cache_dir: Path, out: Path, out_curves: Path, step: Step
) -> None:
    """`plan` is the search's folder for base, if there is a search."""
    data = open_cache(cache_dir, given(plan) and plan / HINTS_FOLDER)
    if given(plan):
        params, data = Plan.read(plan / PLAN_FILE).applied(params, data)
    train(params, data, out, out_curves, step)


def train(params: TrainParams, data: Cache, out: Path, out_curves: Path, step: Step) -> None:
    use_device(params.device)
    model = starting_model(params, data.info)
    if params.solve_head and not model.inherits_head:
        solve_head(model, data.train, params.solve_head, params)
    teacher = starting_teacher(params, model)
    with (
        checkpoints_for(out) as folder,
        curves(out_curves, TASKS[model.info.task].metric) as record,
    ):
        fit(model, data, params.fit, [record], teacher, folder)
        save_model(model, out)
        write_recipe(params.fit, out)
        write_lineage(step, data.identity(), None, out)
