"""Boxes stay on their objects, through every transform and back."""

from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from paddleline.data.tensors import stack
from paddleline.tasks.detection.data.augment import Scene, training_view
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.data.params import AugmentParams, Preprocessing, SamplingParams
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.inference.part import PART as INFERENCE
from paddleline.vision.images.augment_params import JitterParams
from paddleline.vision.images.boxes import Kind

BLACK = {"mean": (0, 0, 0)}
rules = st.builds(
    Preprocessing,
    size=st.sampled_from([128, (96, 160), (192, 128)]),
    fit=st.sampled_from(["letterbox", "stretch"]),
    backend=st.sampled_from(["opencv", "pil"]),
    mean=st.just((0, 0, 0)),
)


@st.composite
def scenes(draw, channel=0):
    """One bright rectangle on black, in the channel that is its class."""
    height, width = draw(st.integers(80, 240)), draw(st.integers(80, 240))
    x, y = draw(st.integers(0, width // 2)), draw(st.integers(0, height // 2))
    box = (
        x,
        y,
        x + draw(st.integers(width // 5, width // 2)),
        y + draw(st.integers(height // 5, height // 2)),
    )
    image = np.zeros((height, width, 3), np.uint8)
    image[box[1] : box[3], box[0] : box[2], channel] = 255
    return with_one_object(image, box, channel)


def with_one_object(image, box, id_=0):
    boxes, classes = np.array([box], float), np.array([id_])
    return Scene(image, Objects(boxes, classes, np.array([0])), classes, boxes)


def blobs(plane):
    places = ndimage.find_objects(ndimage.label(plane > 127)[0])
    return [(x.start, y.start, x.stop, y.stop) for y, x in places]


def painted(boxes, shape, margin):
    y, x = np.indices(shape) + 0.5
    inside = [
        (x0 - margin < x) & (x < x1 + margin) & (y0 - margin < y) & (y < y1 + margin)
        for x0, y0, x1, y1 in boxes
    ]
    return np.any([np.zeros(shape, bool), *inside], axis=0)


def seeing(samples):
    """Stands in for a network: it finds the bright rectangles of its input."""
    outputs = []
    for sample in samples:
        found = blobs(sample.inputs["images"][..., 0])
        boxes = np.zeros((20, 4), np.float32)
        boxes[: len(found)] = np.reshape(found, (-1, 4))
        scores = (np.arange(20) < len(found)).astype(np.float32)
        outputs.append({"scores": scores, "boxes": boxes, "classes": np.zeros(20, int)})
    return stack(outputs)


def described(rules):
    return DetectorInfo(architecture="light", task="detection", classes=["a"], preprocessing=rules)


@settings(max_examples=60)
@given(scenes(), scenes(1), rules, st.sampled_from([0, 1]), st.integers(0, 2**32))
def test_augmented_boxes_cover_their_objects_and_nothing_else(scene, other, rules, mosaic, seed):
    params = AugmentParams(vertical_flip=0.5, stretch=0.5, mosaic=mosaic, jitter=JitterParams())
    image, objects, _, _ = training_view(
        scene, lambda: other, np.ones(2), rules, params, Random(seed)
    )
    assert image.shape == (*rules.shape, 3)
    for channel in (0, 1):
        boxes = objects.boxes[objects.classes == channel]
        is_bright = image[..., channel] > 127
        assert not (is_bright & ~painted(boxes, rules.shape, 0.1)).any()
        assert not (painted(boxes, rules.shape, -0.6) & ~is_bright).any()


def test_an_object_that_is_mostly_cut_off_is_neither_asked_for_nor_background():
    scene = with_one_object(np.zeros((128, 128, 3), np.uint8), (0, 0, 128, 128))
    for zoom, kind in ((1.5, Kind.PLAIN), (2, Kind.DIFFICULT)):
        params = AugmentParams(scale=(zoom, zoom), stretch=0, mosaic=0)
        view = training_view(scene, None, np.ones(1), Preprocessing(size=128), params, Random(0))
        assert view.objects.kinds.tolist() == [kind]


@settings(max_examples=60)
@given(scenes(), rules)
def test_a_box_found_in_the_view_comes_back_in_the_originals_pixels(scene, rules):
    info = described(rules)
    sample = INFERENCE.encode(scene.image, info)
    (answer,) = INFERENCE.decode(seeing([sample]), [sample.context], info, 5)
    (found,) = answer["boxes"]
    pixel = max(1, *np.divide(scene.image.shape[:2], rules.shape))
    assert np.abs(found["box"] - scene.objects.boxes[0]).max() <= 0.75 * pixel


def test_slices_find_each_small_object_once_and_a_large_one_whole():
    image = np.zeros((900, 1300, 3), np.uint8)
    small = [(x, y, x + 3, y + 3) for x in range(7, 700, 101) for y in range(11, 890, 117)]
    for x0, y0, x1, y1 in [*small, (800, 200, 1200, 700)]:
        image[y0:y1, x0:x1] = 255
    info = described(Preprocessing(size=128, **BLACK))
    assert len(blobs(INFERENCE.encode(image, info).inputs["images"][..., 0])) == 1
    *found, large = sorted(
        box["box"] for box in INFERENCE.sliced(image, info, 128, seeing)["boxes"]
    )
    assert found == sorted(map(list, small))
    assert np.abs(np.subtract(large, (800, 200, 1200, 700))).max() < 8


def test_the_last_epochs_have_no_mosaic():
    params = SamplingParams(epochs=10)
    assert [params.for_epoch(epoch).augment.mosaic for epoch in (1, 8, 9, 10)] == [0.75, 0.75, 0, 0]
