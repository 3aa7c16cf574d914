"""Each pair of task and format is exported, which checks its answers, or refused in params."""

import os
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from learners import int8_bundle
from samples import relative_error

import paddleline
from paddleline.deploy import mobile
from paddleline.deploy.bundle import Bundle
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams, Format
from paddleline.errors import UserError
from paddleline.models.export import export_model
from paddleline.models.storage import save_model
from paddleline.tasks.detection.model.params import FAMILIES
from paddleline.workspace.template import default_params_with
from paddleline.workspace.trial import Trial, tasks_with_trials

MOBILE = {"ncnn", "paddle_lite"}
FILES = {
    "with_resize": "model_with_resize.onnx",
    "triton": "triton/model/config.pbtxt",
    "ort": "mobile/model.ort",
    "ncnn": "mobile/model.ncnn.param",
    "paddle_lite": mobile.LITE_FILE,
    "fp16": "model.fp16.onnx",
}
REFUSED = {
    "classification": set(),
    "detection": {"with_resize"},
    "segmentation": {"with_resize"},
    **{task: {"with_resize", *MOBILE} for task in ("instances", "video", "text", "tagging")},
    **{task: {"with_resize", *MOBILE} for task in ("image_to_image", "generation")},
}


def refused_formats(task, settings):
    refused = set()
    for name in get_args(Format):
        try:
            default_params_with({"prepare.task": task, "export.formats": [name], **settings})
        except UserError as error:
            assert f"export.formats has {name}, but" in str(error)
            refused.add(name)
    return refused


def exported(trial, formats, folder):
    model = trial.start
    formats = [
        name for name in formats if name != "paddle_lite" or mobile.LITE_PYTHON in os.environ
    ]
    save_model(model, folder / "model")
    export_model(model, folder / "bundle")
    params = ExportParams(formats=formats)
    pack_bundle(folder / "bundle", model.info, trial.data.val, params, folder / "model", [])
    assert all((folder / "bundle" / FILES[name]).stat().st_size for name in formats)
    return folder / "bundle"


def assert_loads_quietly(bundle):
    code = "import sys, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])"
    command = [sys.executable, "-c", code, bundle / "model.onnx"]
    assert "graph.cc" not in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("task", tasks_with_trials())
def test_a_task_has_each_format_that_params_allow(task, tmp_path):
    assert refused_formats(task, {}) == REFUSED[task]
    allowed = FILES.keys() - REFUSED[task]
    assert_loads_quietly(exported(Trial.of(task, tmp_path), allowed, tmp_path))


@pytest.mark.parametrize(
    "family",
    [
        pytest.param(own, marks=() if own in ("pp_picodet", "retinanet") else pytest.mark.slow)
        for own in FAMILIES
    ],
)
def test_a_family_of_detectors_has_each_format_that_params_allow(family, tmp_path):
    backbone = "" if family == "pp_picodet" else "-mobilenetv3_small_100"
    settings = {"train.model": family + backbone}
    refused = refused_formats("detection", settings)
    assert refused == REFUSED["detection"] | (MOBILE if "rcnn" in family else set())
    exported(Trial.of("detection", tmp_path, settings), FILES.keys() - refused - {"fp16"}, tmp_path)


def test_paddle_lite_is_refused_for_a_network_that_the_search_might_choose():
    assert refused_formats("classification", {"train.model": "DINOv2_small"}) == {"paddle_lite"}
    search = {"search.variants": ["base"], "search.sizes": [32], "preprocess.size": 32}
    for network, refused in (("convnext_tiny", {"paddle_lite"}), ("efficientnet_b0", set())):
        assert refused_formats("classification", search | {"search.networks": [network]}) == refused


@pytest.mark.slow
def test_ncnn_runs_a_detector_of_one_class_with_deformable_convolutions(tmp_path):
    options = {"deformable": [3], "width": 32}
    settings = {"train.model": "light-ResNet18", "train.model_options": options}
    trial = Trial.of("detection", tmp_path, settings)
    model = type(trial.start)(trial.start.info.model_copy(update={"classes": ["only"]}))
    random = np.random.default_rng(0)
    weights = model.weights()
    shifting = [key for key in weights if "backbone" in key and ".offsets.bias" in key]
    assert shifting
    model.set_weights(
        {key: random.normal(0, 1, weights[key].shape).astype("f4") for key in shifting}
    )
    export_model(model, tmp_path / "bundle")
    mobile.write_ncnn(tmp_path / "bundle", model.info)
    Bundle(model=model.info).seal(tmp_path / "bundle")
    inputs = model.info.preprocessing.example_inputs(2)
    ours, usual = (
        paddleline.load(tmp_path / "bundle", runtime=own).runtime(inputs)
        for own in ("ncnn", "onnxruntime")
    )
    assert np.ptp(usual) > 100 * np.abs(ours - usual).max()


@pytest.mark.slow
def test_openvino_runs_a_temporal_shift_in_int8(tmp_path):
    trial = Trial.of("video", tmp_path)
    bundle = int8_bundle(trial.start, trial.data, trial.params, tmp_path, 10)
    inputs = trial.start.info.preprocessing.example_inputs(2)
    ours, usual = (
        paddleline.load(bundle, runtime=own).runtime(inputs) for own in ("openvino", "onnxruntime")
    )
    assert relative_error(ours, usual) < 0.05
    assert_loads_quietly(bundle)
