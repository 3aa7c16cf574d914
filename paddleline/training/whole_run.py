"""From the `train` section to a stored model, for base and for each finalist of a search."""

from dataclasses import replace
from pathlib import Path

from paddleline.config.plan import Plan
from paddleline.data.cache import Cache
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.metric import metric_of
from paddleline.models.storage import save_model
from paddleline.training.checkpoints import checkpoints_for
from paddleline.training.curves import curves
from paddleline.training.devices import use_device
from paddleline.training.fit import fit
from paddleline.training.params import BaseFitParams, BaseTrainParams, fit_params_of
from paddleline.training.part import model_part
from paddleline.training.recipe import write_recipe


def as_planned(plan: Plan, params: BaseTrainParams, data: Cache) -> tuple[BaseTrainParams, Cache]:
    planned = params.with_network(plan.network).model_copy(update={"epochs": plan.epochs})
    planned = planned if plan.taught else planned.without_hints()
    return planned, replace(data, info=data.info.at_size(plan.size))


def train_and_save(
    params: BaseTrainParams, data: Cache, out: Path, out_curves: Path, step: Step
) -> None:
    recipe = fit_params_of(params, data.info.task)
    if params.is_onnx:
        model_part(data.info.task).imported(params.weights, data).save(out)
        out_curves.mkdir(parents=True, exist_ok=True)
        (out_curves / "README.txt").write_text("The model was imported, so it has no curves.\n")
    else:
        _train(params, recipe, data, out, out_curves)
    write_recipe(recipe, out)
    write_lineage(step, data.identity(), None, out)


def _train(
    params: BaseTrainParams, recipe: BaseFitParams, data: Cache, out: Path, out_curves: Path
) -> None:
    use_device(recipe.device)
    part = model_part(data.info.task)
    model, teacher = part.start(params, data)
    start = model.weights()
    with (
        checkpoints_for(out) as folder,
        curves(out_curves, metric_of(model.info.task).name) as record,
    ):
        fit(model, data, recipe, [record], teacher, folder)
        part.finish(model, start, params, data)
        save_model(model, out)
