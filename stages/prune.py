"""Remove the least useful channels, then win the accuracy back. Or teach a student instead."""

from pathlib import Path

from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.profile import Profile
from paddleline.compress.prune.pruning import prune
from paddleline.config.section import Section
from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.storage import load_model, save_model
from paddleline.training.checkpoints import checkpoints_for
from paddleline.training.devices import use_device_for
from paddleline.training.part import model_part
from paddleline.training.recipe import read_recipe, write_recipe


def run(
    params: Section, model_dir: Path, cache_dir: Path, profile: Path, out: Path, step: Step
) -> None:
    recipe = read_recipe(model_dir)
    use_device_for(recipe)
    model = load_model(model_dir)
    data = open_cache(cache_dir)
    with checkpoints_for(out) as folder:
        if isinstance(params, PruneParams):
            smaller, account = prune(model, data, params, recipe, Profile.read(profile), folder)
            write_json(out / "pruning.json", account)
        else:
            smaller = model_part(data.info.task).distilled(model, data, params, recipe, folder)
        save_model(smaller, out)
        write_recipe(recipe, out)
        write_lineage(step, data.identity(), model_dir, out)
