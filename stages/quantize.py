"""Turn a float model into INT8, calibrated on train and checked on val."""

from pathlib import Path
from tempfile import TemporaryDirectory

from paddleline.compress.quantization import quantize_within_drop
from paddleline.config.quantize import QuantizeParams
from paddleline.data.cache import open_cache
from paddleline.models.export import export_model
from paddleline.models.info import ONNX_FILE, write_info
from paddleline.models.storage import load_model
from paddleline.stored import write_json


def run(params: QuantizeParams, model_dir: Path, cache_dir: Path, out: Path) -> None:
    model = load_model(model_dir)
    with TemporaryDirectory() as scratch:
        float_model = export_model(model, Path(scratch))
        int8 = quantize_within_drop(float_model, open_cache(cache_dir), params)
    write_info(model.info.model_copy(update={"precision": "int8"}), out)
    (out / ONNX_FILE).write_bytes(int8.onnx)
    write_json(out / "quantization.json", {"calibration": int8.calibration, "val_drop": int8.drop})
