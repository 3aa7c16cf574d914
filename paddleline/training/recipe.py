"""How a model was trained, kept beside it so that later fine-tuning can follow suit."""

from pathlib import Path

from paddleline.config.fit import FitParams
from paddleline.stored import Stored

_FILE = "training.json"


class _Recipe(Stored):
    fit: FitParams


def write_recipe(params: FitParams, model_dir: Path) -> None:
    _Recipe(fit=params).write(model_dir / _FILE)


def read_recipe(model_dir: Path) -> FitParams:
    return _Recipe.read(model_dir / _FILE).fit
