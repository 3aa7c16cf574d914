"""Our mAP against pycocotools', and the errors behind it."""

import json
from collections import Counter

import numpy as np
import pytest
import scenes
from coco_reference import coco_figures
from imports import ROOT
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from samples import run, write

import paddleline
from paddleline.data.tensors import take
from paddleline.tasks.detection.data.objects import Detections, Objects, padded
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.inference.part import PART as INFERENCE
from paddleline.tasks.detection.metric.matching import TRUE, Comparison, match
from paddleline.tasks.detection.metric.part import PART as METRIC
from paddleline.tasks.detection.report.errors import errors_in
from paddleline.vision.images.boxes import Kind, around

SIDE = 320
CLASSES = ["a", "b", "c", "never labelled"]
INFO = DetectorInfo(
    architecture="light", task="detection", classes=CLASSES, preprocessing=Preprocessing(size=SIDE)
)


def noisy_run(seed, images=30, places=150):
    """With crowds, empty images, tied scores, twin objects and over 100 boxes of one class."""
    random = np.random.default_rng(seed)

    def boxes(count):
        extents = np.exp(random.uniform(2, 5, (count, 2)))
        return around(random.uniform(75, SIDE - 75, (count, 2)), extents).round()

    truths = []
    outputs = {"scores": [], "boxes": [], "classes": []}
    for image in range(images):
        count = 0 if image % 7 == 3 else random.integers(1, 12)
        truth = Objects(
            boxes(count), random.integers(3, size=count), 1 * (random.random(count) < 0.15)
        )
        truth.boxes[1:2] = truth.boxes[:1][: count - 1]
        found, classes = boxes(places), random.integers(1 if image == 0 else 4, size=places)
        if count:
            near = random.integers(count, size=40)
            rows = random.permutation(places)[:40]
            found[rows] = truth.boxes[near] + random.normal(0, 2.5, (40, 4)).round()
            classes[rows] = truth.classes[near] * (image > 0)
        scores = np.sort(random.random(places).round(2))[::-1] * (image != 5)
        for name, values in zip(outputs, (scores, found, classes), strict=True):
            outputs[name].append(values)
        truths.append(truth)
    outputs = {
        name: np.array(own, int if name == "classes" else "f4") for name, own in outputs.items()
    }
    return outputs, padded(truths) | {"shapes": np.full((images, 2), SIDE)}, truths


def figures_of_pycocotools(outputs, truths):
    info = INFERENCE.with_min_score(INFO, 0)
    answers = INFERENCE.decode(outputs, [(SIDE, SIDE)] * len(truths), info, 5)
    labels = [[(CLASSES[c], box, kind) for box, c, kind in zip(*t, strict=True)] for t in truths]
    return coco_figures(labels, answers, CLASSES)


@pytest.mark.parametrize("seed", range(3))
def test_every_figure_equals_pycocotools(seed):
    outputs, targets, truths = noisy_run(seed)
    records = METRIC.records(outputs, targets, INFO)
    ours, expected = METRIC.figures(records, INFO), figures_of_pycocotools(outputs, truths)
    assert 0.02 < expected["box_map"] < 0.9
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert METRIC.score(records) == pytest.approx(expected["box_map"], abs=1e-9)


def test_a_resample_of_records_scores_as_those_images_would():
    outputs, targets, truths = noisy_run(0)
    drawn = np.random.default_rng(0).integers(len(truths), size=len(truths))
    expected = figures_of_pycocotools(take(outputs, drawn), [truths[row] for row in drawn])
    records = take(METRIC.records(outputs, targets, INFO), drawn)
    assert METRIC.score(records) == pytest.approx(expected["box_map"], abs=1e-9)


def test_thresholds_give_the_best_f1_or_the_asked_precision():
    outputs, targets, _ = noisy_run(1)
    outputs["scores"] = np.linspace(0.9, 0.1, 150, dtype="f4") + np.zeros((30, 1), "f4")
    records = METRIC.records(outputs, targets, INFO)

    def by_class(info):
        return METRIC.figures(records, info)["classes"]

    tuned = by_class(INFERENCE.calibrate(INFO, outputs, targets, None))
    for threshold in np.linspace(0.1, 0.9, 17):
        fixed = by_class(INFERENCE.with_min_score(INFO, threshold))
        assert all(tuned[name]["f1"] >= fixed[name]["f1"] for name in "abc")
    careful = by_class(INFERENCE.calibrate(INFO, outputs, targets, 0.1))
    assert all(careful[name]["precision"] >= 0.1 for name in "abc")


def test_each_error_gets_its_kind():
    places = np.array([[x, 0, x + 20, 20] for x in range(0, 600, 100)], float)
    truth = Objects(places[:5], np.zeros(5, int), np.array([0, 0, 0, 0, Kind.DIFFICULT]))
    boxes = np.array([places[0], places[0] + 1, places[1], places[2] + 8, places[4], places[5]])
    found = Detections(boxes, np.array([0, 0, 1, 0, 0, 0]), np.linspace(0.9, 0.5, 6), np.arange(6))
    pair = Comparison.of_boxes(found, truth)
    errors = [(e.kind, e.label and e.label.box[0]) for e in errors_in(pair, 0)]
    assert errors == [
        ("duplicate", 0),
        ("wrong class", 100),
        ("badly placed", 200),
        ("background", None),
        ("missed", 300),
    ]


def test_an_object_that_was_found_is_never_blamed_and_errors_add_up_to_recall_and_precision():
    random = np.random.default_rng(0)
    kinds = Counter()
    for _ in range(50):
        corners = random.uniform(0, 30, (16, 2))
        boxes, classes = np.hstack([corners, corners + 20]), random.integers(2, size=16)
        truth = Objects(boxes[:6], classes[:6], np.zeros(6, int))
        found = Detections(boxes[6:], classes[6:], np.linspace(0.9, 0.5, 10), np.arange(10))
        pair = Comparison.of_boxes(found, truth)
        outcomes, partners = (own[:, 0, 0] for own in match(pair))
        errors = list(errors_in(pair, 0))
        lost = [tuple(e.label.box) for e in errors if e.kind not in ("duplicate", "background")]
        unfound = np.delete(truth.boxes, partners[outcomes == TRUE], axis=0)
        assert sorted(lost) == sorted(map(tuple, unfound))
        assert sum(e.answer is not None for e in errors) == (outcomes != TRUE).sum()
        kinds.update(e.kind for e in errors)
    assert len(kinds) == 5


def test_one_answer_for_all_scores_well_only_where_objects_never_move():
    fixed = Objects(np.array([[10.0, 10, 50, 50]]), np.array([0]), np.array([0]))
    assert METRIC.guessing(padded([fixed] * 4) | {"shapes": np.full((4, 2), SIDE)}) == 1
    assert METRIC.guessing(noisy_run(0)[1]) < 0.02


def test_every_box_is_scored_where_an_image_has_more_objects_than_coco_allows():
    corners = 20.0 * np.indices((16, 16)).reshape(2, -1).T
    boxes = np.hstack([corners, corners + 16])
    truth = Objects(boxes, np.zeros(256, int), np.zeros(256, int))
    outputs = {"scores": np.linspace(1, 0.5, 256), "boxes": boxes, "classes": truth.classes}
    targets = padded([truth]) | {"shapes": np.array([[SIDE, SIDE]])}
    records = METRIC.records({key: own[None] for key, own in outputs.items()}, targets, INFO)
    assert METRIC.figures(records, INFO)["box_map50"] == 1


def test_sizes_follow_the_area_that_a_coco_file_states(tmp_path):
    made = [own._replace(split="all") for own in scenes.scenes(24, sizes=((96, 66),))]
    scenes.save_images(tmp_path / "data", made, "{file}")
    document = scenes.coco_document(made, ids=(0, 1))
    for own in document["annotations"][::2]:
        own["area"] = 2000  # medium, though each box is small
    file = write(tmp_path / "data/labels.json", json.dumps(document))
    bundle = ROOT / "tests/stored/v1-tasks/detection/bundle"
    ours = json.loads(run("paddleline", "evaluate", bundle, file.parent, "--json").stdout)

    answers = paddleline.load(bundle).predict([file.parent / own.file for own in made], min_score=0)
    found = [
        {"image_id": image["id"], "category_id": scenes.NAMES.index(own["name"])}
        | {"bbox": scenes.xywh(own["box"]), "score": own["score"]}
        for image, answer in zip(document["images"], answers, strict=True)
        for own in answer["boxes"]
    ]
    truth = COCO(str(file))
    evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    sizes = [ours.get("box_map_small"), ours.get("box_map_medium")]
    assert sizes == pytest.approx(evaluation.stats[3:5].tolist(), abs=1e-6)
