"""Sets a workspace to carry on from the model that it last recommended."""

import math
import shutil
from pathlib import Path
from typing import Any

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.config.section import NO_INPUT
from paddleline.config.stored import read_json
from paddleline.console import console
from paddleline.errors import UserError
from paddleline.models.info import WEIGHTS_FILE, read_info
from paddleline.training.recipe import read_recipe
from paddleline.workspace.editing import checked_params, set_params, track
from paddleline.workspace.integrity import RESULTS
from paddleline.workspace.recipes import Settings, recipes_of

PREVIOUS = Path("data/previous")
COLD_PARAMS = "params.cold.yaml"  # as they were before the first retraining
EPOCH_SHARE = 0.25  # of those of the run from pretrained weights

_NONE = NO_INPUT.as_posix()
_NO_REVIEW: Settings = {"review.network": None, "review.bundle": _NONE}
_NO_SEARCH: Settings = {
    **{f"search.{key}": [] for key in ("variants", "networks")},
    **{f"search.{key}": _NONE for key in ("unlabelled", "timings")},
    "search.minutes": None,
}


def prepare_retraining(workspace: Path, minutes: float | None) -> None:
    params = checked_params(workspace)
    summary = workspace / RESULTS / "report/summary.json"
    shipped = summary.exists() and read_json(summary)["recommended"]
    if not shipped:
        raise UserError(f"{workspace.resolve()} has no recommended model to carry on from.")
    in_float = shipped.removesuffix(INT8_SUFFIX)
    compressed = {name: own for name, own in params["branches"].prune.items() if name == in_float}
    trained = workspace / RESULTS / "models" / (BASE if compressed else in_float)
    if not (trained / WEIGHTS_FILE).exists():
        raise UserError(f"{trained} has no weights that can be trained. Run the pipeline instead.")
    variant = in_float if compressed else BASE
    int8 = [variant] if shipped != in_float else []
    settings: Settings = _NO_REVIEW | {
        "search.finalists": [],
        "branches.prune": compressed,
        "branches.quantize": int8,
        "branches.export": [*dict.fromkeys([BASE, variant]), *(own + INT8_SUFFIX for own in int8)],
        "branches.scaling": [],
    }
    # A cross-validated model has trained on all that could judge it, and a frozen one starts anew.
    is_warm = read_recipe(trained).epochs > 0 and not params["prepare"].splits.folds
    settings |= _continued(trained, params) if is_warm else _same_choice(trained, params)
    if minutes:
        settings["train.minutes"] = minutes

    if not (workspace / COLD_PARAMS).exists():
        shutil.copyfile(workspace / "params.yaml", workspace / COLD_PARAMS)
    set_params(workspace, settings)
    if is_warm:
        shutil.rmtree(workspace / PREVIOUS, ignore_errors=True)
        shutil.copytree(trained, workspace / PREVIOUS, copy_function=shutil.copyfile)
        track(workspace, PREVIOUS)
        console.print(f"It carries on from {shipped}, whose weights are now in {PREVIOUS}.")
    else:
        console.print(f"It trains {shipped}'s network again, from its pretrained weights.")
    console.print(f"{COLD_PARAMS} has the settings for a whole new run.")


def _continued(trained: Path, params: dict[str, Any]) -> Settings:
    settings = _NO_SEARCH | recipes_of(params["prepare"].task).brought_by(trained, {})
    if params["train"].weights != PREVIOUS:  # else they were shortened before
        settings["train.epochs"] = math.ceil(EPOCH_SHARE * read_recipe(trained).epochs)
        if "epochs" in params["train"].adapt:  # those that it trained for already were
            settings["train.adapt"] = [key for key in params["train"].adapt if key != "epochs"]
    return settings | {"train.weights": PREVIOUS.as_posix()}


def _same_choice(trained: Path, params: dict[str, Any]) -> Settings:
    if not params["search"].variants:
        return {}
    info = read_info(trained)
    network = next(own for own in params["search"].networks if info.architecture.endswith(own))
    if network in params["search"].frozen:
        return _linear_probe(network, trained, params)
    # The search stays, since its teacher is part of it.
    size = info.preprocessing.nominal_size
    return {"search.networks": [network], "search.sizes": [size], "search.minutes": None}


def _linear_probe(network: str, trained: Path, params: dict[str, Any]) -> Settings:
    train = params["train"]
    probe = train.with_network(network).as_linear_probe()
    changed = {f"train.{key}": value for key, value in probe if value != getattr(train, key)}
    inputs = recipes_of(params["prepare"].task).brought_by(trained, {})
    return _NO_SEARCH | inputs | changed | {"train.epochs": 0}
