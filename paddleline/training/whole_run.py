"""From the `train` section to a stored model, for base and for each finalist of a search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

from dvclive import Live

from paddleline.config.plan import Plan
from paddleline.config.stored import write_json
from paddleline.console import console
from paddleline.data.cache import Cache, open_cache
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.metric import metric_of
from paddleline.models.optimism import write_optimism
from paddleline.models.storage import save_model
from paddleline.training.adaptation import adapted
from paddleline.training.augmentation import AUGMENTATION_FILE, Augmentation
from paddleline.training.checkpoints import Epoch, checkpoints_for
from paddleline.training.devices import use_device_for
from paddleline.training.fit import fit
from paddleline.training.loop import Run
from paddleline.training.pace import affordable_epochs
from paddleline.training.params import BaseTrainParams, fit_params_of
from paddleline.training.part import model_part
from paddleline.training.recipe import write_recipe


def as_planned(plan: Plan, params: BaseTrainParams, data: Cache) -> tuple[BaseTrainParams, Cache]:
    length = {"epochs": plan.epochs, "minutes": plan.minutes or params.minutes}
    planned = params.with_network(plan.network).model_copy(update=length)
    planned = planned if plan.taught else planned.without_hints()
    if not plan.epochs:  # its head alone is fitted, and only to the user's own labels
        planned, data = planned.as_linear_probe(), open_cache(data.folder)
    return planned, replace(data, info=data.info.at_size(plan.size))


def train_and_save(
    params: BaseTrainParams, data: Cache, out: Path, out_curves: Path, step: Step
) -> None:
    if params.is_onnx:
        model_part(data.info.task).imported(params.weights, data).save(out)
        out_curves.mkdir(parents=True, exist_ok=True)
        (out_curves / "README.txt").write_text("The model was imported, so it has no curves.\n")
    else:
        params = train_model(params, data, out, out_curves)
    write_recipe(fit_params_of(params, data.info.task), out)
    write_lineage(step, data.identity(), None, out)


def train_model(params: Any, data: Cache, out: Path, out_curves: Path) -> Any:
    """Return the params that it was trained with."""
    started = perf_counter()
    use_device_for(params)
    part = model_part(data.info.task)
    model, teacher = part.start(params, data)
    tested = part.augmentation(model, params, data) if params.epochs else Augmentation()
    for sentence in tested.sentences():
        console.print(sentence)
    if tested.dropped:
        params, data = _as_tested(tested, params, data)
        model, teacher = part.start(params, data)  # a head may have been fitted to such views
    if params.epochs and len(data.train):
        changes = adapted(Run(model, data, fit_params_of(params, data.info.task), teacher))
        params = params.model_copy(update=changes)
        if changes:
            console.print(f"Adapted to the devices: {_in_words(changes)}.")
    recipe = fit_params_of(params, data.info.task)
    start = model.weights()
    with (
        checkpoints_for(out) as folder,
        curves(out_curves, metric_of(model.info.task).name) as record,
    ):
        if params.minutes and params.epochs:
            run = Run(model, data, recipe, teacher)
            epochs = affordable_epochs(run, params.minutes, started, folder)
            console.print(f"{epochs} epochs fit into {params.minutes:g} minutes.")
            params = params.model_copy(update={"epochs": epochs})

        def fit_to(own: Cache, epochs: int) -> None:
            callbacks = [record] if own.held_out is None else []
            schedule = recipe.model_copy(update={"epochs": epochs})
            fit(model, own, schedule, callbacks, teacher, folder)

        optimism = {}
        if data.folds is None:
            fit_to(data, params.epochs)
            part.finish(model, start, params, data)
        else:
            optimism = part.cross_validated(model, params, data, fit_to)
        save_model(model, out)
        write_optimism(optimism, out)
        write_json(out / AUGMENTATION_FILE, tested.model_dump(mode="json"))
    return params


def _in_words(changes: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in changes.items()
    )


def _as_tested(tested: Augmentation, params: Any, data: Cache) -> tuple[Any, Cache]:
    augment = type(params.augment)(**dict(params.augment) | tested.augment)
    rules = data.info.preprocessing.model_copy(update=tested.preprocessing)
    info = data.info.model_copy(update={"preprocessing": rules})
    return params.model_copy(update={"augment": augment}), replace(data, info=info)


class _Files(Live):
    """A `Live` that does not open the DVC repository, which would fail before a first commit."""

    def _init_dvc(self) -> None:
        pass


@contextmanager
def curves(folder: Path, metric: str) -> Iterator[Callable[[Epoch], None]]:
    """Yield a callback for `fit`."""
    # Left to its defaults, DVCLive would rewrite dvc.yaml and make git commits.
    with _Files(str(folder), save_dvc_exp=False, dvcyaml=None) as live:

        def record(epoch: Epoch) -> None:
            live.step = epoch.number
            live.log_metric("train/loss", epoch.loss)
            live.log_metric("train/lr", epoch.lr)
            if epoch.val is not None:
                live.log_metric(f"val/{metric}", epoch.val)
            live.make_summary()

        yield record
