"""The fp16 format, which ONNX Runtime can also run on a CPU."""

import numpy as np
import onnx
import pytest
from samples import relative_error

from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.training.fit import fit
from paddleline.workspace.trial import Trial


@pytest.mark.parametrize(
    "task",
    [
        "detection",
        "text",
        *(
            pytest.param(task, marks=pytest.mark.slow)
            for task in ("classification", "instances", "segmentation", "tagging", "video")
        ),
    ],
)
def test_fp16_halves_the_weights_and_keeps_the_answers(task, tmp_path):
    trial = Trial.of(task, tmp_path / "trial", {"train.epochs": 8})
    model, folder = trial.start, tmp_path / "bundle"
    fit(model, trial.data, trial.params)
    export_model(model, folder)
    pack_bundle(folder, model.info, trial.data.val, ExportParams(formats=["fp16"]), folder, [])
    whole, half = folder / "model.onnx", folder / "model.fp16.onnx"
    assert half.name in open_bundle(folder).checksums
    onnx.checker.check_model(half, full_check=True)
    assert half.stat().st_size < 0.7 * whole.stat().st_size
    inputs = trial.data.val.inputs(range(3), model.info.preprocessing)
    ours, expected = (Runtime(file, 1)(inputs) for file in (half, whole))
    assert ours.dtype == np.float32
    assert 0 < relative_error(ours, expected) < 0.02
