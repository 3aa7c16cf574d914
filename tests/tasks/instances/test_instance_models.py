"""Each family learns, is pruned and quantized, and gives the same masks wherever it runs."""

import json
from functools import partial

import numpy as np
import outlined
import pytest
from bundles import bundle_of
from coco_reference import coco_figures, rle_of
from learners import learned_and_compressed, step_with, train_params, trained
from pycocotools import mask as coco_masks
from samples import relative_error, run
from scenes import NAMES

import paddleline
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.tasks.instances.model.params import FAMILIES
from paddleline.tasks.instances.search import PART as SEARCH
from paddleline.vision.images.boxes import iou

pytestmark = pytest.mark.xdist_group("instances")

MADE = outlined.made(96)
params_for = partial(
    train_params, "instances", max_boxes=8, model_options={"width": 32, "mask_width": 16}
)


def assert_same_masks(ours, theirs):
    """Of the surest object in each image."""
    assert theirs["masks"][:, 0].std() > 0.2
    for name, values in theirs.items():
        assert relative_error(ours[name][:, 0], values[:, 0]) < 1e-3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return outlined.coco_polygons(tmp_path_factory.mktemp("outlines"), MADE)


@pytest.fixture(scope="module")
def data(folder, tmp_path_factory):
    return outlined.cached("instances", folder, tmp_path_factory.mktemp("cache"), size=96)


@pytest.fixture(scope="module")
def light(data):
    return trained(data, params_for())


@pytest.fixture(scope="module")
def shipped(light, data, tmp_path_factory):
    return bundle_of(light, data, tmp_path_factory.mktemp("instances"))


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_learns_and_is_pruned_quantized_and_exported(data, tmp_path, family):
    options = {"hidden": 128, "proposals": 24} if "rcnn" in family else {}
    params = params_for(family, epochs=20, model_options={"mask_width": 16, **options})
    smaller = learned_and_compressed(data, params, "mask_map50", 0.4)
    (inputs,) = data.val.evaluation_inputs(smaller.info.preprocessing, 16)
    assert_same_masks(Runtime(export_model(smaller, tmp_path), 1).run(inputs), smaller.run(inputs))


def test_the_fast_path_gives_stock_paddles_losses_and_gradients(data):
    params = params_for(batch_size=4)
    losses, gradient, programs = step_with("fp32", data, params, "mask_head")
    expected = step_with("stock", data, params, "mask_head")
    assert len(programs) == 1 and programs[0], "the mask head is one program"
    assert relative_error(losses, expected[0]) < 1e-3
    assert relative_error(gradient, expected[1]) < 0.05


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino", "paddle"])
def test_every_runtime_gives_paddles_masks(light, data, shipped, runtime):
    (inputs,) = data.val.evaluation_inputs(light.info.preprocessing, 8, range(4))
    assert_same_masks(paddleline.load(shipped, 1, runtime).runtime.run(inputs), light.run(inputs))


def test_evaluate_gives_what_pycocotools_makes_of_predicts_output(shipped, folder, tmp_path):
    held_out = sorted((scene for scene in MADE if scene.split == "test"), key=lambda s: s.file)
    printed = run("paddleline", "predict", shipped, folder / "test", "--json", "--min-score=0")
    labels = [[(s.name, rle_of(s.inside), False) for s in scene.shapes] for scene in held_out]
    expected = coco_figures(labels, map(json.loads, printed.stdout.splitlines()), NAMES, "mask")
    scored = run("paddleline", "evaluate", shipped, folder, "--json", "--out", tmp_path)
    figures = json.loads(scored.stdout)
    assert figures["metric"] == "mask_map"
    assert expected["mask_map50"] > 0.6
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_saved_masks_are_read_back_as_labels(shipped, folder, tmp_path):
    printed = run("paddleline", "predict", shipped, folder / "test", "--json", "--out", tmp_path)
    answers = {
        own["file"].rpartition("/")[2]: own["boxes"]
        for own in map(json.loads, printed.stdout.splitlines())
    }
    assert sum(map(len, answers.values())) > 16
    for labels, least in (("predictions.json", 1), ("labels", 1)):
        masks = outlined.audited("instances", tmp_path / labels, folder / "test").masks
        for file, found in answers.items():
            if found:
                ious = coco_masks.iou(
                    [own["mask"] for own in found], masks[file], [0] * len(masks[file])
                )
                assert ious.max(1).min() >= least


def test_slices_put_each_mask_where_its_object_is(shipped):
    wall = np.full((288, 288, 3), (100, 120, 100), np.uint8)
    truth = np.zeros(wall.shape[:2], bool)
    wall[200:264, 170:266] = MADE[0].image
    truth[200:264, 170:266] = MADE[0].shapes[0].inside
    (answer,) = paddleline.load(shipped).predict(wall, slices=96)
    masks = [own["mask"] for own in answer["boxes"]]
    assert coco_masks.iou(masks, [rle_of(truth)], [0]).max() > 0.6
    for own in answer["boxes"]:
        x, y, width, height = coco_masks.toBbox(own["mask"])
        assert own["mask"]["size"] == [288, 288]
        assert iou(np.array([x, y, x + width, y + height]), np.array(own["box"])) > 0.4


@pytest.mark.slow
def test_the_search_times_a_candidate_with_its_mask_head(data, tmp_path):
    SEARCH.probe("mobilenetv3_small_100", data, [64, 96, 128], 8, tmp_path)
    for size, precision in (64, "int8"), (128, "fp32"):
        rules = data.info.preprocessing.at_size(size)
        outputs = Runtime(SEARCH.graph(tmp_path, precision, rules), 1).run(rules.example_inputs(1))
        assert outputs["masks"].shape == (1, 20, 28, 28)
