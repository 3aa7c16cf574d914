import json

import numpy as np
import pytest
from networks import (
    FAMILIES,
    every_family,
    fresh_model,
    lively_model,
    photos_for,
    random_images,
    random_model,
)
from paddle import inference
from samples import relative_error, run, write

from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.models.storage import load_model, save_model
from paddleline.tasks.classification.commands.figures import count_figures, stored_figures
from paddleline.tasks.classification.model.objective import Objective
from paddleline.tasks.classification.model.params import FitParams, TrainParams
from paddleline.tasks.classification.model.start import starting_model
from paddleline.training.step import TrainingStep
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.images.params import Preprocessing

# Millions of parameters and of MACs, as torchvision, timm and PaddleClas list them.
PUBLISHED = {
    "ResNet18": (11.69, 1814),
    "ResNet50": (25.56, 4089),
    "ResNet152": (60.19, 11514),
    "ResNet50_vc": (25.63, 4350),
    "ResNet50_vd": (25.63, 4350),
    "ResNet200_vd": (74.93, 15300),
    "ResNeXt50_32x4d": (25.03, 4230),
    "ResNeXt101_vd_64x4d": (83.68, 15760),
    "SE_ResNet50_vd": (28.16, 4360),
    "SE_ResNeXt50_32x4d": (27.63, 4270),
    "SENet154_vd": (122.03, 24450),
    "MobileNetV1": (4.25, 569),
    "MobileNetV2": (3.54, 313),
    "MobileNetV3_large_x1_0": (5.50, 219),
    "MobileNetV3_small_x1_0": (2.95, 61),
    "PPLCNet_x1_0": (2.96, 160.8),
    "ShuffleNetV2_x1_0": (2.28, 145),
    "ShuffleNetV2_x2_0": (7.39, 583),
    "VGG16": (138.35, 15470),
    "GoogLeNet": (11.54, 1440),
    "InceptionV3": (23.87, 5730),
    "InceptionV4": (42.74, 12290),
    "ViT_small_patch16_224": (48.60, 9410),
    "ViT_base_patch16_224": (86.42, 16850),
    "mobilenetv2_100": (3.50, 300),
    "mobilenetv3_large_100": (5.48, 217),
    "efficientnet_b0": (5.29, 386),
    "convnext_tiny": (28.59, 4456),
}
QUICK_TO_COUNT = ("ResNet18", "MobileNetV3_small_x1_0", "ShuffleNetV2_x1_0")


@pytest.mark.parametrize(
    "name",
    [n if n in QUICK_TO_COUNT else pytest.param(n, marks=pytest.mark.slow) for n in PUBLISHED],
)
def test_parameters_and_macs_are_the_published_ones(name):
    figures = count_figures(name)
    params, macs = PUBLISHED[name]
    assert figures["params"] / 1e6 == pytest.approx(params, rel=0.01)
    assert figures["macs"] / 1e6 == pytest.approx(macs, rel=0.04)  # some count batch norm too


@pytest.mark.parametrize(
    "name",
    [n if n == "PPLCNet_x0_25" else pytest.param(n, marks=pytest.mark.slow) for n in CATALOG],
)
def test_the_stored_figures_are_those_of_the_models(name):
    assert stored_figures()[name] == count_figures(name)


def test_the_models_command_lists_the_catalog():
    listed = json.loads(run("paddleline", "models", "--json").stdout)
    assert [row["name"] for row in listed] == list(CATALOG)
    assert "25.6 M" in run("paddleline", "models", "resnet50").stdout


def test_every_family_has_a_model_in_the_sweeps():
    families = {architecture.family for architecture in CATALOG.values()}
    assert {CATALOG[name].family for name in FAMILIES} == families - {"small_resnet"}


@every_family
def test_a_family_takes_a_step_and_then_matches_in_onnx_runtime(name, tmp_path):
    model, params = lively_model(name), FitParams(weight_decay=0, kernels="fp32")
    images, before = photos_for(model, 4), model.weights()
    learn = TrainingStep(model, Objective(model, params, np.ones(10)), params)
    with accelerated(model, params.kernels):
        model.train()
        learn(images, np.eye(4, 10, dtype=np.float32), 1e-5, 0, 4)
    after = model.weights()
    still = [key for key in before if before[key].ndim > 1 and (before[key] == after[key]).all()]
    assert still == ["whiten.weight"] * (name == "SprintNet")
    logits = model.infer(images)
    assert relative_error(logits[0], logits[1]) > 0.01
    assert relative_error(Runtime(export_model(model, tmp_path), 1)(images), logits) < 1e-4


def test_auxiliary_heads_count_as_heads():
    assert fresh_model("GoogLeNet").heads == ["fc", "aux1.6", "aux2.6"]


def test_images_too_small_for_a_model_are_named_as_the_cause(colours):
    data = colours.info.model_copy(update={"preprocessing": Preprocessing(size=28)})
    with pytest.raises(UserError, match="InceptionV3 cannot take images of 28 px"):
        starting_model(TrainParams(model="InceptionV3"), data)


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("own_a:Net", "def Other(n): pass", "cannot import own_a:Net"),
        ("own_b:Net", "def Net(): pass", "cannot be made from the number of classes"),
        ("own_c:Net", "def Net(n): return 1", "not a paddle.nn.Layer"),
        ("own_d:Net", "from paddle import nn\ndef Net(n): return nn.Flatten()", "one row of class"),
        ("own_e:Net", "import own_sibling\nNet = 1", "whose changes would go unnoticed"),
    ],
)
def test_a_faulty_model_of_ones_own_gets_a_clear_error(colours, tmp_path, name, code, message):
    write(tmp_path / "own_sibling.py", "WIDTH = 8")
    file = write(tmp_path / f"{name.partition(':')[0]}.py", code)
    with pytest.raises(UserError, match=message):
        starting_model(TrainParams(model=name, code=file), colours.info)


def test_a_saved_model_reloads_exactly(tmp_path):
    model = random_model()
    save_model(model, tmp_path)
    np.testing.assert_array_equal(
        load_model(tmp_path).infer(random_images()), model.infer(random_images())
    )


def test_the_paddle_inference_files_give_the_models_logits(tmp_path):
    model, images = random_model(), random_images(5)
    export_model(model, tmp_path)
    files = (str(tmp_path / "paddle" / f"inference.{suffix}") for suffix in ("json", "pdiparams"))
    predictor = inference.create_predictor(inference.Config(*files))
    predictor.get_input_handle("images").copy_from_cpu(images)
    predictor.run()
    logits = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
    assert relative_error(logits, model.infer(images)) < 1e-4


def test_an_export_that_differs_from_its_model_fails(tmp_path, monkeypatch):
    model = random_model()
    run = type(model).run_network
    monkeypatch.setattr(
        type(model), "run_network", lambda *call: {"logits": 1.01 * run(*call)["logits"]}
    )
    with pytest.raises(UserError, match="differ from Paddle's"):
        export_model(model, tmp_path)
