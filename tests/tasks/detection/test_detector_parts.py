"""Losses, assigners, box coding, NMS and pooling, against torchvision where it has them."""

import numpy as np
import paddle
import pytest
from onnx import numpy_helper
from samples import relative_error

from paddleline.models.device_tensors import floats
from paddleline.models.runtime import Runtime
from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.data.params import Preprocessing
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.model import assigners, dynamic_assigners, losses
from paddleline.tasks.detection.model.anchors import (
    cell_centres,
    decoded_boxes,
    encoded,
    on_grids,
    shaped,
)
from paddleline.tasks.detection.model.decoder import decoder
from paddleline.tasks.detection.model.regions import RegionPooling, best_places
from paddleline.vision.backbones.families.blocks import conv
from paddleline.vision.backbones.families.resnet import DeformableConv
from paddleline.vision.images.boxes import around, centres, contain, iou, sides

SHAPE = (256, 384)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def some_boxes(random, *count, extents=(10, 90)):
    points = random.uniform(0.2, 0.8, (*count, 2)) * SHAPE[::-1]
    return around(points, random.uniform(*extents, (*count, 2))).astype(np.float32)


def objects(boxes, classes=None, kinds=None):
    zeros = np.zeros(len(boxes), int)
    return Objects(np.array(boxes, float), np.array(classes or zeros), np.array(kinds or zeros))


def test_losses_and_their_gradients_equal_torchvisions(reference, random):
    logits = random.normal(0, 3, (50, 4)).astype(np.float32)
    soft = (random.random((50, 4)) * (random.random((50, 4)) < 0.3)).astype(np.float32)
    cases = {
        "focal": (losses.focal, logits, np.ceil(soft)),
        "generalized_iou": (losses.generalized_iou, some_boxes(random, 50), some_boxes(random, 50)),
        "smooth_l1": (lambda a, b: losses.smooth_l1(a, b, 1 / 9), logits / 10, soft),
        "distribution_focal": (
            losses.distribution_focal,
            random.normal(size=(50, 4, 8)),
            6.9 * soft,
        ),
    }
    for name, (loss, values, targets) in cases.items():
        given = paddle.to_tensor(values, "float32", stop_gradient=False)
        ours = loss(given, floats(targets))
        ours.sum().backward()
        expected, gradient = reference("detection_loss", name, given.numpy(), targets)
        assert relative_error(ours.numpy(), expected) < 1e-5, name
        assert relative_error(given.grad.numpy(), gradient) < 1e-4, name


@pytest.mark.parametrize("loss", [losses.quality_focal, losses.varifocal])
def test_a_loss_with_soft_targets_is_least_where_the_score_is_the_target(loss):
    scores = np.linspace(0.01, 0.99, 99)
    values = loss(floats(np.log(scores / (1 - scores))), floats(np.full(99, 0.7))).numpy()
    assert scores[values.argmin()] == pytest.approx(0.7)


@pytest.mark.parametrize("weights", [(1, 1, 1, 1), (10, 10, 5, 5)])
def test_box_coding_equals_torchvisions(reference, random, weights):
    boxes, anchors = some_boxes(random, 40), some_boxes(random, 40)
    offsets = random.normal(0, 1, (40, 4)).astype(np.float32)
    their_offsets, their_boxes = reference("box_coding", boxes, anchors, offsets, weights)
    assert relative_error(encoded(floats(boxes), floats(anchors), weights), their_offsets) < 1e-5
    assert (
        relative_error(decoded_boxes(floats(offsets), floats(anchors), weights), their_boxes) < 1e-5
    )


@pytest.mark.parametrize(
    ("low", "high", "rescue"), [(0.4, 0.5, True), (0.3, 0.7, True), (0.5, 0.5, False)]
)
def test_assignment_by_overlap_equals_torchvisions(reference, random, low, high, rescue):
    anchors = on_grids(SHAPE, {stride: shaped([3 * stride]) for stride in (8, 16, 32)}).boxes
    truth = some_boxes(random, 12, extents=(6, 120))
    choice = assigners.by_overlap(objects(truth), anchors, low, high, rescue)
    ours = np.full(len(anchors), -1)
    ours[choice.unsure] = -2
    ours[choice.anchors] = choice.objects
    assert len(choice.anchors) > 10
    assert (ours == reference("matches", truth, anchors, low, high, rescue)).all()


@pytest.mark.parametrize("assigner", [dynamic_assigners.by_cost, dynamic_assigners.by_alignment])
def test_a_dynamic_assigner_prefers_the_anchors_that_already_find_an_object(assigner):
    anchors = cell_centres(SHAPE, (8, 16, 32))
    truth = objects([(40, 40, 120, 120), (100, 60, 200, 200), (301, 101, 303, 103)], [0, 1, 0])
    boxes = around(anchors.points, 2 * anchors.extents)
    good = np.flatnonzero(contain(np.array([(70, 70, 90, 90)]), anchors.points)[0])[:5]
    boxes[good] = truth.boxes[0]
    # The objects are in the second image, and the first has none.
    images, scores = [objects(np.empty((0, 4))), truth], floats(np.full((2, len(boxes), 2), 0.3))
    slots = assigner(images, anchors, floats(np.stack([boxes] * 2)), scores)
    places, own_boxes, _, quality, _ = (field.numpy() for field in slots)
    chosen, own_boxes = places[quality > 0] - len(boxes), own_boxes[quality > 0]
    assert set(own_boxes[:, 0]) == {40, 100, 301}  # the last lies between the cells' centres
    assert chosen.min() >= 0
    assert len(set(chosen)) == len(chosen)
    assert set(good) <= set(chosen[own_boxes[:, 0] == 40])
    assert quality[quality > 0][np.isin(chosen, good)] == pytest.approx(1)
    assert not assigner(images[:1], anchors, floats(boxes[None]), scores[:1]).quality.numpy().any()


def test_anchors_whose_boxes_find_an_object_are_those_of_every_pairs_iou(random):
    anchors = cell_centres(SHAPE, (8, 32))
    truth = objects(some_boxes(random, 30, extents=(20, 40)))
    middles = anchors.points + random.uniform(-0.5, 0.5, anchors.points.shape) * anchors.extents
    boxes = around(middles, np.array(30))
    expected = iou(truth.boxes[:, None], boxes).max(0) >= 0.6
    found = dynamic_assigners.on_objects([truth], anchors, floats(boxes[None]), 0.6)
    assert expected.sum() > 10
    assert (found.numpy()[0] == expected).all()


def test_yolo_gives_an_object_the_anchor_of_its_shape_in_its_cell():
    anchors = on_grids(
        SHAPE, {8: np.array([(10, 30), (30, 10)]), 16: np.array([(60, 60), (90, 30)])}
    )
    truth = objects([(100, 50, 128, 62), (10, 10, 75, 70)])
    choice = assigners.by_shape(truth, anchors)
    chosen = choice.anchors[np.argsort(choice.objects)]
    assert anchors.extents[chosen].tolist() == [[30, 10], [60, 60]]
    assert (np.abs(anchors.points[chosen] - centres(truth.boxes)).max(1) <= (4, 8)).all()


def test_anchors_in_a_crowd_are_not_taught_to_be_background():
    anchors = cell_centres(SHAPE, (8,))
    images = [objects([(0, 0, 80, 80), (32, 32, 40, 40)], kinds=[1, 0]), objects(np.empty((0, 4)))]
    chosen = assigners.assign(
        images,
        anchors.points,
        lambda own: assigners.by_overlap(own, anchors.boxes, 0.5, 0.5, False),
    )
    assert chosen.counts.sum(1).tolist() == [32 * 48 - 99, 32 * 48]
    assert anchors.points[chosen.anchors[chosen.weights > 0]].tolist() == [[36, 36]]


def test_the_bundles_nms_equals_torchvisions(reference, random):
    rules = Preprocessing(size=SHAPE)
    info = DetectorInfo(
        architecture="light", task="detection", classes=list("abc"), preprocessing=rules
    )
    boxes = some_boxes(random, 2, 300, extents=(60, 90))
    boxes[1] = boxes[1, :5].repeat(60, axis=0)  # so that fewer are left than there are rows
    scores = random.random((2, 300, 3)).astype(np.float32)
    candidates = dict(zip(info.raw_outputs, (boxes, scores), strict=True))
    ours = Runtime(decoder(info, 300).SerializeToString(), 1).run(candidates)
    for image in range(2):
        pairs = boxes[image].repeat(3, axis=0), scores[image].ravel(), np.arange(900) % 3
        kept = reference("batched_nms", *pairs, info.nms_iou)[:100]
        assert (len(kept) < 100) == bool(image)
        for name, expected in zip(("boxes", "scores", "classes"), pairs, strict=True):
            assert (ours[name][image, : len(kept)] == expected[kept]).all()
        assert not ours["scores"][image, len(kept) :].any()


def test_no_top_k_is_past_tensorrts_limit():
    info = DetectorInfo(
        architecture="light", task="detection", classes=["a"], preprocessing=Preprocessing()
    ).model_copy(update={"max_boxes": 400})
    graph = decoder(info, 10_000).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    assert [values[n.input[1]].item() for n in graph.node if n.op_type == "TopK"] == [3840, 400]


def test_proposals_are_those_of_torchvisions_nms(reference, random):
    boxes, scores = (
        some_boxes(random, 1, 600, extents=(60, 90)),
        random.random((1, 600), np.float32),
    )
    kept = reference("batched_nms", boxes[0], scores[0], np.zeros(600, int), 0.7)[:60]
    ours = best_places(floats(boxes), floats(scores), 400, 60, 0.7).numpy()[0]
    assert kept.tolist() != np.argsort(-scores[0])[:60].tolist()
    assert ours.tolist() == kept.tolist()


def test_region_pooling_equals_roi_align_on_each_boxs_level(reference, random):
    strides = (4, 8, 16)
    maps = [random.normal(size=(2, 5, SHAPE[0] // s, SHAPE[1] // s)).astype("f4") for s in strides]
    boxes = some_boxes(random, 2, 40, extents=(10, 400)).clip(0, SHAPE[::-1] * 2).astype("f4")
    ours = RegionPooling(strides, 7)(floats(boxes), *map(floats, maps)).numpy()
    levels = np.log2(np.sqrt(sides(boxes).prod(2)) / 56).astype(int).clip(0, 2).ravel()
    by_level = np.array(
        [reference("roi_align", x, boxes, 1 / s) for x, s in zip(maps, strides, strict=True)]
    )
    assert set(levels) == {0, 1, 2}
    assert (
        relative_error(ours.transpose(0, 2, 1, 3).reshape(80, 5, 7, 7), by_level[levels, range(80)])
        < 1e-4
    )


def test_a_deformable_convolution_starts_as_a_plain_one_and_moves_as_torchvisions(
    reference, random
):
    plain = conv(4, 6, 3, stride=2)
    layer = DeformableConv(plain)
    layer.weight.set_value(plain.weight)
    x = floats(random.normal(size=(2, 4, 9, 11)))
    assert relative_error(layer(x), plain(x).numpy()) < 1e-5
    layer.offsets.weight.set_value(floats(random.normal(0, 0.2, layer.offsets.weight.shape)))
    expected = reference("deformable", x.numpy(), layer.offsets(x).numpy(), layer.weight.numpy())
    assert relative_error(layer(x), expected) < 1e-5
