"""Time a model's training on 1 to N devices, with and without mixed precision."""

from pathlib import Path

from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache
from paddleline.measure.hardware import hardware
from paddleline.measure.params import ScalingParams
from paddleline.models.storage import load_model
from paddleline.training.devices import use_device
from paddleline.training.recipe import read_recipe, recovery_recipe
from paddleline.training.scaling import measure_scaling


def run(params: ScalingParams, model_dir: Path, cache_dir: Path, out: Path) -> None:
    trained = read_recipe(model_dir)
    use_device(trained.device)
    model = load_model(model_dir)
    data = open_cache(cache_dir)
    recipe = recovery_recipe(trained, model.info.task, trained.epochs, trained.lr, distillation=0)
    runs = measure_scaling(model, data, recipe, params.devices, params.seconds)
    write_json(out, {"runs": list(runs), "hardware": hardware()})
