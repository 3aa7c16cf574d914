"""Remove the least useful channels, then win the accuracy back."""

from pathlib import Path

from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.profile import Profile
from paddleline.compress.prune.pruning import prune
from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.storage import load_model, save_model
from paddleline.training.checkpoints import checkpoints_for
from paddleline.training.devices import use_device
from paddleline.training.recipe import read_recipe, write_recipe


def run(
    params: PruneParams, model_dir: Path, cache_dir: Path, profile: Path, out: Path, step: Step
) -> None:
    recipe = read_recipe(model_dir)
    use_device(recipe.device)
    model = load_model(model_dir)
    data = open_cache(cache_dir)
    with checkpoints_for(out) as folder:
        smaller, account = prune(model, data, params, recipe, Profile.read(profile), folder)
        save_model(smaller, out)
        write_recipe(recipe, out)
        write_json(out / "pruning.json", account)
        write_lineage(step, data.identity(), model_dir, out)
