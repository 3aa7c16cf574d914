"""Remove the least useful channels, then win the accuracy back."""

from pathlib import Path

from paddleline.compress.pruning import prune_to_budget
from paddleline.config.prune import PruneParams
from paddleline.data.cache import open_cache
from paddleline.models.storage import load_model, save_model
from paddleline.training.devices import use_device
from paddleline.training.loop import fit
from paddleline.training.recipe import read_recipe


def run(params: PruneParams, model_dir: Path, cache_dir: Path, out: Path) -> None:
    recipe = read_recipe(model_dir).model_copy(update={"epochs": params.epochs, "lr": params.lr})
    use_device(recipe.device)
    smaller = prune_to_budget(load_model(model_dir), params.macs, params.multiple)
    fit(smaller, open_cache(cache_dir), recipe)
    save_model(smaller, out)
