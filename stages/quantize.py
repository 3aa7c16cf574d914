"""Turn a float model into INT8, calibrated on train and checked on val."""

from pathlib import Path

from paddleline.compress.calibration import calibration_batches
from paddleline.compress.quantization import quantize_within_drop
from paddleline.config.quantize import QuantizeParams
from paddleline.config.section import given
from paddleline.data.cache import open_cache
from paddleline.models.info import ONNX_FILE, write_info
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.storage import load_model
from paddleline.stored import write_json
from paddleline.training.checkpoints import checkpoints_for
from paddleline.training.devices import use_device
from paddleline.training.recipe import read_recipe


def run(params: QuantizeParams, model_dir: Path, cache_dir: Path, out: Path, step: Step) -> None:
    recipe = read_recipe(model_dir)
    use_device(recipe.device)
    model, data = load_model(model_dir), open_cache(cache_dir)
    rules, unlabelled = model.info.preprocessing, given(params.calibration)
    images = calibration_batches(data.train, unlabelled, rules, params.calibration_images)
    with checkpoints_for(out) as folder:
        int8, account = quantize_within_drop(model, data, images, params, recipe, folder)
        write_info(model.info.model_copy(update={"precision": "int8"}), out)
        (out / ONNX_FILE).write_bytes(int8)
        write_json(out / "quantization.json", account)
        write_lineage(step, data.identity(), model_dir, out)
