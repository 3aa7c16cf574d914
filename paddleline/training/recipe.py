"""How a model was trained, kept beside it so that later fine-tuning can follow suit."""

from pathlib import Path
from typing import Generic, TypeVar

from paddleline.config.stored import Stored
from paddleline.models.info import read_info
from paddleline.training.params import BaseFitParams, ScheduleParams, fit_params_class

_FILE = "training.json"

Fit = TypeVar("Fit", bound=BaseFitParams)


class _Recipe(Stored, Generic[Fit]):
    fit: Fit


def write_recipe(params: BaseFitParams, model_dir: Path) -> None:
    _Recipe[type(params)](fit=params).write(model_dir / _FILE)  # type: ignore[misc]


def read_recipe(model_dir: Path) -> BaseFitParams:
    own = fit_params_class(read_info(model_dir).task)
    recipe: BaseFitParams = _Recipe[own].read(model_dir / _FILE).fit  # type: ignore[valid-type]
    return recipe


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
