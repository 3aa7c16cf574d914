"""Pack a model into a bundle, ready to ship."""

import shutil
from pathlib import Path

from paddleline.deploy.bundle import seal_bundle
from paddleline.models.info import ONNX_FILE, read_info


def run(model_dir: Path, out: Path) -> None:
    info = read_info(model_dir)
    out.mkdir(parents=True, exist_ok=True)
    if info.precision == "int8":  # already ONNX, so it is spared the import of Paddle
        shutil.copyfile(model_dir / ONNX_FILE, out / ONNX_FILE)
    else:
        from paddleline.models.export import export_model
        from paddleline.models.storage import load_model

        export_model(load_model(model_dir), out)
    seal_bundle(out, info)
