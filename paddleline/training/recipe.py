"""How a model was trained, kept beside it so that later fine-tuning can follow suit."""

from pathlib import Path
from typing import Any

from paddleline.config.stored import Stored
from paddleline.models.info import read_info
from paddleline.training.params import BaseFitParams, ScheduleParams, fit_params_class

_FILE = "training.json"


class _Recipe(Stored):
    fit: dict[str, Any]  # the task's `FitParams`


def write_recipe(params: BaseFitParams, model_dir: Path) -> None:
    _Recipe(fit=params.model_dump(mode="json")).write(model_dir / _FILE)


def read_recipe(model_dir: Path) -> BaseFitParams:
    stored = _Recipe.read(model_dir / _FILE)
    return fit_params_class(read_info(model_dir).task).model_validate(stored.fit)


def recovery_recipe(
    recipe: BaseFitParams,
    task: str,
    epochs: int,
    lr: float,
    distillation: float,
    mimicry: float = 0,
) -> BaseFitParams:
    """As the model was trained, but briefly, with nothing frozen, and taught by its former self."""
    afresh = {"schedule": ScheduleParams(), "head_lr": None, "freeze": (), "evaluate_every": 1}
    taught = recipe.for_recovery(task, distillation, mimicry)
    return taught.model_copy(update=afresh | {"epochs": epochs, "lr": lr})
