"""Turn a float model into INT8, calibrated on train and checked on val."""

from pathlib import Path

from paddleline.compress.quantize.calibration import calibration_inputs
from paddleline.compress.quantize.guard import quantize_within_drop
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.config.section import given
from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache
from paddleline.models.imported import ImportedModel
from paddleline.models.info import ONNX_FILE, write_info
from paddleline.models.lineage import Step, write_lineage
from paddleline.models.optimism import read_optimism, write_optimism
from paddleline.models.storage import load_model
from paddleline.training.checkpoints import checkpoints_for
from paddleline.training.devices import use_device_for
from paddleline.training.recipe import read_recipe


def run(params: QuantizeParams, model_dir: Path, cache_dir: Path, out: Path, step: Step) -> None:
    recipe = read_recipe(model_dir)
    use_device_for(recipe)
    is_imported = (model_dir / ONNX_FILE).exists()
    model = ImportedModel.load(model_dir) if is_imported else load_model(model_dir)
    data = open_cache(cache_dir)
    data.val.optimism = read_optimism(model_dir)
    unlabelled = given(params.calibration)
    inputs = calibration_inputs(data.train, unlabelled, model.info, params.calibration_images)
    with checkpoints_for(out) as folder:
        files, account = quantize_within_drop(model, data, inputs, params, recipe, folder)
        write_info(model.info.model_copy(update={"precision": "int8"}), out)
        for name, content in zip(model.info.onnx_files, files, strict=True):
            (out / name).write_bytes(content)
        write_json(out / "quantization.json", account)
        write_optimism(data.val.optimism, out)
        write_lineage(step, data.identity(), model_dir, out)
