"""The ONNX graphs after the network give what the NumPy code gives, on any outputs."""

import numpy as np
import onnx
import pytest
from answers import STORED, assert_same_answer
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import picture

import paddleline
from paddleline.classifiers.data import Scope
from paddleline.data.tensors import stack
from paddleline.deploy.part import inference_part
from paddleline.deploy.standalone import package_part, standalone_model
from paddleline.models.graph_builder import Graph
from paddleline.package.standalone import Model
from paddleline.tasks.segmentation.data.tiles import tiles
from paddleline.vision.images.masks import to_text

INFOS = {own.name: paddleline.load(own / "bundle").info for own in STORED.iterdir()}
sides = st.integers(9, 300)
seeds = st.integers(0, 999)


def with_rules(info, **changes):
    return info.model_copy(update={"preprocessing": info.preprocessing.model_copy(update=changes)})


def answer_to(outputs, info, size=(1, 1), top=5):
    graph = Graph()
    given = {name: graph.input(f"raw.{name}", own.dtype, None) for name, own in outputs.items()}
    answer = package_part(info.task).answer(graph, given, info)
    model = Model(graph.model(answer, dict.fromkeys(answer)).SerializeToString())
    return model.answer(size=size, top=[top], **{f"raw.{n}": own for n, own in outputs.items()})


@pytest.mark.parametrize(
    "changes",
    [
        {"temperature": 2.5, "unsure_below": 0.4},
        {"scope": Scope(unsure_share=0.1, farthest=0.5), "unsure_below": 0.3},
        {"task": "multi_label", "thresholds": [0.2, 0.9, 0.5, 2, 0.6, 0.7]},
        {"task": "retrieval"},
    ],
)
def test_labels(changes):
    info = INFOS["classification"].model_copy(update={"classes": list('ab猫"<\n'), **changes})
    random = np.random.default_rng(0)
    for _ in range(12):
        outputs = {"logits": 2 * random.standard_normal((1, 6), np.float32)}
        outputs["distance"] = random.random((1, 1), np.float32)
        (expected,) = inference_part(info.task).decode(outputs, [None], info, 3)
        ours = answer_to(outputs, info, top=3)
        assert_same_answer(ours, expected, 1e-6)
        assert [own["name"] for own in ours["labels"]] == [
            own["name"] for own in expected["labels"]
        ]


@settings(max_examples=25)
@given(sides, sides, st.sampled_from(["letterbox", "stretch"]), st.sampled_from([0, 0.45]), seeds)
def test_boxes_with_their_masks(height, width, fit, least_score, seed):
    info = with_rules(INFOS["instances"], fit=fit)
    random, side = np.random.default_rng(seed), max(info.preprocessing.shape)
    corners = np.sort(random.uniform(-0.2 * side, 1.2 * side, (8, 2, 2)), axis=1).clip(0, side)
    outputs = {
        "scores": -np.sort(-random.uniform(least_score, 1, 8)).astype(np.float32),
        "boxes": corners.reshape(8, 4).astype(np.float32),
        "classes": random.integers(len(info.classes), size=8),
        "masks": random.uniform(0.2, 1, (8, 6, 6)).astype(np.float32),
    }
    info = info.model_copy(update={"thresholds": [0.5] * len(info.classes)})
    (expected,) = inference_part(info.task).decode(stack([outputs]), [(height, width)], info, 1)
    assert_same_answer(answer_to(stack([outputs]), info, (height, width)), expected, 0.01)


@pytest.mark.parametrize("backend", ["opencv", "fast"])
@pytest.mark.parametrize(("size", "scale"), [((333, 250), 1), ((41, 700), 0.6), ((150, 30), 1.7)])
def test_a_large_image_is_segmented_in_the_same_tiles(backend, size, scale):
    predictor = paddleline.load(STORED / "segmentation/bundle")
    predictor.info = with_rules(predictor.info, whole_up_to=100, scale=scale, backend=backend)
    photo = np.asarray(picture(0, size, tint=0)) * 2
    assert len(tiles(photo.shape[:2], predictor.info.preprocessing)) > 2
    (expected,) = predictor.predict(photo)
    assert sorted(expected["areas"].values())[-2] > 0.02
    whole = standalone_model(STORED / "segmentation/bundle/model.onnx", predictor.info)
    onnx.checker.check_model(whole)
    ours = Model(whole.SerializeToString()).answer(photo=photo, size=photo.shape[:2])
    assert_same_answer(ours | {"file": None, "mask": to_text(ours["mask"])}, expected, 0.005)
