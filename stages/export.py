"""Pack a model into a bundle, ready to ship, with its scores calibrated on val."""

import shutil
from pathlib import Path

from paddleline.data.cache import open_cache
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.deploy.seen import write_seen
from paddleline.models.info import ONNX_FILE, read_info
from paddleline.models.lineage import Step, read_lineage
from paddleline.quiet import quiet_imports


def run(params: ExportParams, model_dir: Path, cache_dir: Path, out: Path, step: Step) -> None:
    info = read_info(model_dir)
    data = open_cache(cache_dir)
    out.mkdir(parents=True, exist_ok=True)
    write_seen({"train": data.train, "val": data.val}, out)
    if (model_dir / ONNX_FILE).exists():  # INT8 or imported, so it is spared the import of Paddle
        shutil.copyfile(model_dir / ONNX_FILE, out / ONNX_FILE)
    else:
        with quiet_imports():
            from paddleline.models.export import export_model
            from paddleline.models.storage import load_model
            from paddleline.training.devices import use_device

        use_device("cpu")  # Paddle would take a GPU, which another stage may have
        export_model(load_model(model_dir), out)
    own = step.model_copy(update={"data": data.identity()})
    pack_bundle(out, info, data.val, params, model_dir, [*read_lineage(model_dir), own])
