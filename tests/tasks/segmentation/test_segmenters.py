"""Each family learns, is pruned and quantized, and gives the same masks wherever it runs."""

import json
from functools import partial
from urllib.request import urlopen

import numpy as np
import outlined
import pytest
from bundles import bundle_of, served
from learners import learned_and_compressed, step_with, train_params, trained
from PIL import Image
from samples import relative_error, run
from sklearn.metrics import jaccard_score

import paddleline
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.tasks.segmentation.model.params import FAMILIES
from paddleline.tasks.segmentation.model.segmenter import starting_model
from paddleline.vision.backbones.any_size import pyramid_at_shape
from paddleline.vision.images.masks import from_text

pytestmark = pytest.mark.xdist_group("segmenters")

MADE = outlined.made(48)
params_for = partial(train_params, "segmentation", model_options={"width": 32})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return outlined.indices(tmp_path_factory.mktemp("masks"), MADE)


@pytest.fixture(scope="module")
def data(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("cache")
    return outlined.cached("segmentation", folder, out, size=96, whole_up_to=100)


@pytest.fixture(scope="module")
def light(data):
    return trained(data, params_for())


@pytest.fixture(scope="module")
def segmenter(light, data, tmp_path_factory):
    return bundle_of(light, data, tmp_path_factory.mktemp("segmenter"))


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_learns_and_is_pruned_quantized_and_exported(data, tmp_path, family):
    backbone = "mobilenetv4_conv_small"  # MobileNetV3-small loses much in INT8
    smaller = learned_and_compressed(data, params_for(family, backbone, epochs=20), "miou", 0.8)
    (inputs,) = data.val.evaluation_inputs(smaller.info.preprocessing, 16)
    exported = Runtime(export_model(smaller, tmp_path), 1).run(inputs)
    assert relative_error(exported["logits"], smaller.infer(inputs)) < 1e-4


@pytest.mark.parametrize(("family", "traced"), [("light", ""), ("deeplabv3p", "backbone")])
def test_the_fast_path_gives_stock_paddles_losses_and_gradients(data, family, traced):
    params = params_for(family, batch_size=4, dice=1, model_options={"stride": 2, "width": 16})
    losses, gradient, programs = step_with("fp32", data, params, traced)
    expected = step_with("stock", data, params, traced)
    assert len(programs) == 1 and programs[0]
    assert relative_error(losses, expected[0]) < 1e-3
    assert relative_error(gradient, expected[1]) < 0.05


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino", "paddle"])
def test_every_runtime_gives_paddles_logits(light, data, segmenter, runtime):
    (inputs,) = data.val.evaluation_inputs(light.info.preprocessing, 16)
    outputs = paddleline.load(segmenter, 1, runtime).runtime.run(inputs)
    assert relative_error(outputs["logits"], light.infer(inputs)) < 1e-4


def test_evaluate_gives_what_scikit_learn_makes_of_predicts_masks(segmenter, folder, tmp_path):
    out = tmp_path / "out"
    printed = run(
        "paddleline", "predict", segmenter, folder / "test/images", "--json", "--out", out
    )
    held_out = sorted((scene for scene in MADE if scene.split == "test"), key=lambda s: s.file)
    masks = [np.asarray(Image.open(out / f"{scene.stem}.png")) for scene in held_out]
    assert [mask.shape for mask in masks] == [scene.ids.shape for scene in held_out]
    assert json.loads(printed.stdout.splitlines()[0])["areas"]["red"] == (masks[0] == 2).mean()
    assert Image.open(out / "overlays/photo 10.jpg").size == (96, 64)

    flat = (np.concatenate(own, axis=None) for own in ([s.ids for s in held_out], masks))
    expected = jaccard_score(*flat, average="macro")
    scored = run("paddleline", "evaluate", segmenter, folder, "--json", "--out", tmp_path)
    assert expected > 0.7
    assert json.loads(scored.stdout)["miou"] == pytest.approx(expected, abs=1e-9)
    assert "Boundary IoU" in (tmp_path / "index.html").read_text()


def test_predict_does_not_overwrite_a_users_masks(segmenter, folder):
    paths = folder / "val/images", "--out", folder / "val/masks"
    assert "would be lost" in run("paddleline", "predict", segmenter, *paths, status=1).stderr


def test_tiles_agree_with_one_pass(light, data, tmp_path):
    # At the training size, tiles would overlap by less than one cell of the coarsest map.
    rules = light.info.preprocessing.model_copy(update={"size": 192})
    segmenter = bundle_of(light.with_weights(light.weights(), preprocessing=rules), data, tmp_path)
    pieces = [np.asarray(scene.image) for scene in MADE[::2]]
    wall = np.vstack([np.hstack(pieces[row : row + 3]) for row in range(0, 12, 3)])
    (answer,) = paddleline.load(segmenter).predict(wall)
    graph = pyramid_at_shape(segmenter / "model.onnx", wall.shape[:2]).SerializeToString()
    (logits,) = Runtime(graph, 1).run({"images": wall[None]})["logits"]
    planes = [
        Image.fromarray(own).resize(wall.shape[1::-1], Image.Resampling.BILINEAR) for own in logits
    ]
    whole = np.argmax(planes, axis=0)
    assert 0.05 < (whole > 0).mean() < 0.4
    assert (from_text(answer["mask"]) == whole).mean() >= 0.99
    assert paddleline.load(segmenter).predict(wall, slices=192) == [answer]


def test_the_server_answers_as_predict_does_also_in_tiles(segmenter, tmp_path):
    MADE[0].image.resize((200, 130)).save(tmp_path / "large.png")
    (expected,) = paddleline.load(segmenter, 1).predict(tmp_path / "large.png")
    with served(segmenter, "--workers=1") as server:
        answer = json.load(urlopen(f"{server.url}/predict", (tmp_path / "large.png").read_bytes()))
        metadata = json.load(urlopen(f"{server.url}/v2/models/model"))
    assert answer | {"file": expected["file"]} == expected
    assert [own["name"] for own in metadata["outputs"]] == ["logits", "answers"]


def test_an_earlier_segmenter_keeps_each_class_by_its_name(light, data, segmenter):
    info = data.info.model_copy(update={"classes": ["red", "new", "background"]})
    model = starting_model(params_for(weights=segmenter), info)
    (inputs,) = data.val.sample_inputs(info.preprocessing, 4, 4)
    assert relative_error(model.infer(inputs)[:, [2, 0]], light.infer(inputs)[:, [0, 2]]) < 1e-5
