"""Each family learns, is pruned and quantized, and gives the same boxes wherever it runs."""

import json
from functools import partial
from urllib.request import urlopen

import numpy as np
import pytest
import scenes
from bundles import bundle_of, served
from coco_reference import coco_figures
from learners import figure, learned_and_compressed, step_with, train_params, trained
from PIL import Image
from samples import relative_error, run

import paddleline
from paddleline.compress.quantize.guard import quantize_within_drop
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.data.loader import Loader
from paddleline.data.tensors import unstack
from paddleline.errors import UserError
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.models.storage import save_model
from paddleline.tasks.detection.data.objects import detections
from paddleline.tasks.detection.model.params import FAMILIES
from paddleline.tasks.detection.model.start import starting_model
from paddleline.tasks.detection.search.probe import at_shape
from paddleline.training.fit import fit
from paddleline.training.params import fit_params_of
from paddleline.training.part import model_part
from paddleline.vision.images.boxes import iou
from paddleline.workspace.trial import Trial

pytestmark = pytest.mark.xdist_group("detectors")

MADE = scenes.scenes(96)
params_for = partial(train_params, "detection")
map50 = partial(figure, "box_map50")


def assert_same_boxes(ours, theirs, info):
    """Those with a score that is far from a tie with the background's."""
    compared = 0
    for pair in zip(unstack(ours), unstack(theirs), strict=True):
        rules = info.preprocessing
        a, b = (detections(own, rules.shape, rules) for own in pair)
        a = a.where(a.scores > 0.2)
        nearest = (iou(a.boxes[:, None], b.boxes) * (a.classes[:, None] == b.classes)).argmax(1)
        assert a.boxes == pytest.approx(b.boxes[nearest], abs=0.02)
        assert a.scores == pytest.approx(b.scores[nearest], abs=1e-4)
        compared += len(nearest)
    assert compared >= 8


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return scenes.roboflow_voc(tmp_path_factory.mktemp("scenes"), MADE)


@pytest.fixture(scope="module")
def data(folder, tmp_path_factory):
    return scenes.cached_boxes(folder, tmp_path_factory.mktemp("cache"), 96)


@pytest.fixture(scope="module")
def light(data):
    return trained(data, params_for(model_options={"width": 32}))


@pytest.fixture(scope="module")
def detector(light, data, tmp_path_factory):
    return bundle_of(light, data, tmp_path_factory.mktemp("detector"), formats=["ort", "triton"])


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_learns_and_is_pruned_quantized_and_exported(data, tmp_path, family):
    options = {"hidden": 128, "proposals": 24} if "rcnn" in family else {}
    params = params_for(family, epochs=20, model_options=options)
    smaller = learned_and_compressed(data, params, "box_map50", 0.8)
    (inputs,) = data.val.evaluation_inputs(smaller.info.preprocessing, 16)
    exported = Runtime(export_model(smaller, tmp_path), 1)
    assert_same_boxes(exported.run(inputs), smaller.run(inputs), smaller.info)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_fast_path_gives_stock_paddles_losses_and_gradients(data, family):
    params = params_for(family, batch_size=4)
    losses, gradient, programs = step_with("fp32", data, params, "stack")
    expected = step_with("stock", data, params, "stack")
    assert len(programs) == 1 and programs[0], "backbone, neck and head are one program"
    assert relative_error(losses, expected[0]) < 1e-3
    assert relative_error(gradient, expected[1]) < 0.05


@pytest.mark.slow
def test_a_deformable_resnet_trains_and_exports(data, tmp_path):
    options = {"deformable": [4], "width": 32}
    model = trained(data, params_for(backbone="ResNet18", model_options=options, epochs=10))
    assert np.abs(model.weights()["stack.backbone.layer4.0.conv2.offsets.weight"]).max() > 0
    (inputs,) = data.val.evaluation_inputs(model.info.preprocessing, 16)
    assert_same_boxes(
        Runtime(export_model(model, tmp_path), 1).run(inputs), model.run(inputs), model.info
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["qat", "auto"])
def test_the_guards_costlier_attempts_work_without_the_decoder(light, data, method):
    samples = data.train.sample_inputs(light.info.preprocessing, 16, 8)
    params = QuantizeParams(method=method, max_drop=0, epochs=1)
    (int8,), _ = quantize_within_drop(
        light, data, samples, params, fit_params_of(params_for(), "detection")
    )
    assert map50(Runtime(int8, 1).run, data, light.info) > map50(light.run, data, light.info) - 0.1


@pytest.mark.slow
def test_an_interrupted_run_ends_in_the_same_weights(data, tmp_path):
    params = params_for(epochs=5, ema=0.9)
    recipe = fit_params_of(params, "detection")

    def interrupt(epoch):
        if epoch.number == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(starting_model(params, data.info), data, recipe, [interrupt], checkpoints=tmp_path)
    assert list(tmp_path.iterdir())
    resumed = starting_model(params, data.info)
    fit(resumed, data, recipe, checkpoints=tmp_path)
    whole = trained(data, params).weights()
    assert all((values == whole[key]).all() for key, values in resumed.weights().items())


@pytest.mark.slow
def test_two_processes_learn_too(data):
    model = trained(data, params_for(processes=2, model_options={"width": 32}))
    assert map50(model.run, data, model.info) > 0.6


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino", "paddle", "ort"])
def test_every_runtime_gives_paddles_boxes(light, data, detector, runtime):
    (inputs,) = data.val.evaluation_inputs(light.info.preprocessing, 16)
    outputs = paddleline.load(detector, 1, runtime).runtime.run(inputs)
    assert_same_boxes(outputs, light.run(inputs), light.info)


def test_the_searchs_graph_at_another_size_is_that_sizes_model(light, data, detector):
    rules = light.info.preprocessing.model_copy(update={"size": (128, 160)})
    resized = light.with_weights(light.weights(), preprocessing=rules)
    (inputs,) = data.val.evaluation_inputs(rules, 16)
    graph = at_shape(detector / "model.onnx", rules.shape).SerializeToString()
    assert_same_boxes(Runtime(graph, 1).run(inputs), resized.run(inputs), resized.info)


def test_evaluate_gives_what_pycocotools_makes_of_predicts_output(detector, folder, tmp_path):
    held_out = sorted((scene for scene in MADE if scene.split == "test"), key=lambda s: s.file)
    printed = run("paddleline", "predict", detector, folder / "test", "--json", "--min-score=0")
    answers = list(map(json.loads, printed.stdout.splitlines()))
    labels = [[(name, box, False) for name, box in scene.objects] for scene in held_out]
    expected = coco_figures(labels, answers, scenes.NAMES)
    scored = json.loads(
        run("paddleline", "evaluate", detector, folder, "--json", "--out", tmp_path).stdout
    )
    assert (scored["metric"], scored["samples"]) == ("box_map", 16)
    assert expected["box_map50"] > 0.7
    assert {name: scored[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert "Badly placed" in (tmp_path / "index.html").read_text()


def test_saved_predictions_are_read_back_as_labels_in_each_format(detector, folder, tmp_path):
    out = tmp_path / "out"
    printed = run("paddleline", "predict", detector, folder / "test", "--json", "--out", out)
    answers = {
        own["file"].rpartition("/")[2]: own for own in map(json.loads, printed.stdout.splitlines())
    }
    assert sum(len(own["boxes"]) for own in answers.values()) > 16
    for labels in ("predictions.json", "predictions.csv", "labels"):
        boxes = scenes.audited(out / labels, root=folder / "test").boxes
        for file, answer in answers.items():
            expected = sorted((own["name"], *own["box"]) for own in answer["boxes"])
            assert [(box.name, *box.corners) for box in boxes[file]] == expected
    assert Image.open(out / "drawn/photo 10.jpg").size == (96, 64)


def test_predict_does_not_overwrite_a_users_labels(detector, tmp_path):
    own = scenes.yolo(tmp_path)
    refused = run("paddleline", "predict", detector, own / "images/val", "--out", own, status=1)
    assert "labels of its own" in refused.stderr


def test_slices_find_what_is_too_small_in_the_whole_image(detector):
    wall = np.full((384, 384, 3), (100, 120, 100), np.uint8)
    places = [(x, y, x + 20, y + 20) for x in (30, 170, 320) for y in (40, 200, 330)]
    for x0, y0, x1, y1 in places:
        wall[y0:y1, x0:x1] = scenes.COLOURS["red"]

    def hits(**options):
        (answer,) = paddleline.load(detector).predict(wall, **options)
        boxes = np.reshape([own["box"] for own in answer["boxes"]], (-1, 4))
        return (iou(np.array(places)[:, None], boxes) > 0.5).sum(1).tolist()

    assert sum(hits()) < 3
    assert all(hits(slices=96))


def test_the_server_answers_as_predict_does(detector, folder):
    file = folder / "test/photo 10.jpg"
    (expected,) = paddleline.load(detector, 1).predict(file)
    with served(detector, "--workers=1") as server:
        answer = json.load(urlopen(f"{server.url}/predict", file.read_bytes()))
        everything = json.load(urlopen(f"{server.url}/predict?min_score=0", file.read_bytes()))
        metadata = json.load(urlopen(f"{server.url}/v2/models/model"))
    assert answer == {"boxes": expected["boxes"]}
    assert len(everything["boxes"]) > len(answer["boxes"]) > 0
    assert [own["name"] for own in metadata["outputs"]] == ["scores", "boxes", "classes", "answers"]


@pytest.mark.parametrize("stored_as", ["model", "bundle"])
def test_an_earlier_detector_keeps_each_class_by_its_name(light, data, detector, stored_as):
    info = data.info.model_copy(update={"classes": ["new", "red", "blue chip"]})
    model = starting_model(params_for(weights=detector.with_name(stored_as)), info)
    (inputs,) = data.val.sample_inputs(info.preprocessing, 4, 4)
    ours, theirs = (own.run_network(inputs)["candidate_scores"] for own in (model, light))
    assert relative_error(ours[..., [2, 1]], theirs) < 1e-5
    assert ours[..., 0] == pytest.approx(0.01)


def test_options_and_weights_that_do_not_fit_are_named(light, data, tmp_path):
    with pytest.raises(UserError, match=r"has no deformable\. It has width, depth"):
        starting_model(params_for(model_options={"deformable": True}), data.info)
    save_model(light, tmp_path)
    with pytest.raises(UserError, match="is a light-mobilenetv3_small_100"):
        starting_model(params_for("ssd", weights=tmp_path), data.info)


def test_options_for_boxes_are_refused_for_a_classifier(bundle):
    with pytest.raises(UserError, match="minimum score does not apply"):
        paddleline.load(bundle).predict(np.zeros((8, 8, 3), np.uint8), min_score=0.5)


def test_a_sure_teacher_in_half_precision_gives_a_finite_loss(tmp_path):
    trial = Trial.of("detection", tmp_path)
    run, teacher = trial.new_run(), trial.start

    def sure_and_in_half(layer, inputs, outputs):
        offsets, logits = outputs
        return [offsets.astype("float16"), (logits + 20).astype("float16")]

    teacher.network.stack.register_forward_post_hook(sure_and_in_half)
    batch = next(Loader(run.data.train, teacher.info.preprocessing, run.params, 1).epoch(1))
    objective = model_part("detection").objective(run.model, run.params, run.data, teacher)
    assert 0 < float(objective.losses(batch)["teacher"]) < np.inf
