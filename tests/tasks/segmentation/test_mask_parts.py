"""Crops, tiles, losses and mIoU."""

from random import Random

import numpy as np
import paddle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import relative_error
from sklearn.metrics import jaccard_score

from paddleline.data.pack import PackWriter, Record
from paddleline.models.device_tensors import floats
from paddleline.tasks.segmentation.data.augment import training_crop
from paddleline.tasks.segmentation.data.params import AugmentParams, Preprocessing, SamplingParams
from paddleline.tasks.segmentation.data.part import SegmenterInfo
from paddleline.tasks.segmentation.data.split import MaskSplit, write_targets
from paddleline.tasks.segmentation.data.tiles import painted, tiles
from paddleline.tasks.segmentation.inference.part import PART as INFERENCE
from paddleline.tasks.segmentation.metric import PART as METRIC
from paddleline.tasks.segmentation.model import losses
from paddleline.vision.images.augment_params import JitterParams
from paddleline.vision.images.blocks import Blocks, in_blocks
from paddleline.vision.images.masks import IGNORE, from_text, resized, to_png, to_text

shapes = st.tuples(st.integers(60, 700), st.integers(60, 700))
all_rules = st.builds(
    Preprocessing,
    size=st.sampled_from([64, 128, (96, 160)]),
    whole_up_to=st.sampled_from([0, 4096]),
    scale=st.sampled_from([1, 0.7]),
    mean=st.just((0, 0, 0)),
)


def patchwork(shape, classes=3, seed=0):
    return resized(
        np.random.default_rng(seed).integers(classes, size=(3, 4), dtype=np.uint8), shape
    )


def photo_of(ids):
    """Each class is bright in its own channel."""
    return 255 * np.eye(3, dtype=np.uint8)[ids]


def described(rules, classes="abc"):
    return SegmenterInfo(
        architecture="light", task="segmentation", classes=list(classes), preprocessing=rules
    )


def seeing(samples):
    """Stands in for a network: a cell's logits are its mean colour."""
    images = np.stack([sample.inputs["images"] for sample in samples]).astype(np.float32)
    count, height, width, _ = images.shape
    cells = images.reshape(count, height // 2, 2, width // 2, 2, 3).mean((2, 4))
    return {"logits": cells.transpose(0, 3, 1, 2).copy()}


@settings(max_examples=30)
@given(st.tuples(st.integers(1, 1300), st.integers(1, 1100)), st.integers(0, 2**32))
def test_any_window_of_blocks_is_that_of_the_array(shape, seed):
    random = np.random.default_rng(seed)
    values = np.indices(shape).sum(0).astype(np.uint8)
    starts = random.integers(shape)
    window = tuple(slice(start, start + random.integers(1, 900)) for start in starts)
    assert np.array_equal(Blocks(in_blocks(values)).read(window), values[window])


@settings(max_examples=60)
@given(shapes, all_rules, st.integers(0, 2**32))
def test_a_crop_shows_what_its_mask_says_and_holds_its_focus(shape, rules, seed):
    ids = patchwork(shape, 2)
    focus = np.random.default_rng(seed).integers(shape)
    ids[max(0, focus[0] - 20) : focus[0] + 20, max(0, focus[1] - 20) : focus[1] + 20] = 2
    params = AugmentParams(vertical_flip=0.5, jitter=JitterParams())
    stored = Blocks(in_blocks(photo_of(ids))), Blocks(in_blocks(ids))
    image, mask = training_crop(*stored, focus, rules, params, Random(seed))
    assert 2 in mask
    assert set(np.unique(mask)) <= {0, 1, 2, IGNORE}
    is_clear = image.max(2) > 200
    assert (image.argmax(2) == mask)[is_clear].all()
    assert is_clear[mask != IGNORE].mean() > 0.8


@settings(max_examples=40)
@given(shapes, all_rules)
def test_a_mask_comes_back_in_the_originals_pixels_whole_or_in_tiles(shape, rules):
    ids, info = patchwork(shape), described(rules)
    sample = INFERENCE.encode(photo_of(ids), info)
    first = {"logits": seeing([sample])["logits"][0]}
    (answer,) = INFERENCE.decode(
        {}, [INFERENCE.finish(first, sample.context, info, seeing)], info, 1
    )
    mask = from_text(answer["mask"])
    half_a_cell = 1 / np.array(rules.scaled(shape))
    assert (mask != ids).mean() <= 0.6 * half_a_cell @ (2, 3)  # along the five edges
    assert answer["areas"]["b"] == pytest.approx((mask == 1).mean())
    assert sum(mask[tile.owned].size for tile in tiles(shape, rules)) == mask.size


def test_logits_are_enlarged_as_pytorch_does(reference):
    logits = np.random.default_rng(0).normal(size=(5, 24, 40)).astype(np.float32)
    rules, shape = Preprocessing(size=(96, 160)), (1080, 1800)
    (tile,) = tiles(shape, rules)
    assert (
        painted(logits, tile, shape, rules) != reference("enlarged_argmax", logits, shape)
    ).mean() < 1e-4


def test_miou_is_scikit_learns():
    random = np.random.default_rng(0)
    truths = [patchwork((50 + 9 * n, 70), 4, n) for n in range(6)]
    answers = [np.roll(own, 5, 1) * (random.random(own.shape) < 0.8) for own in truths]
    answers[0][:9] = 4  # a class that is never labelled, while 5 is not answered either
    truths[1][:20] = truths[2][:] = IGNORE
    outputs = {"masks": np.array(list(map(to_png, answers)))}
    targets = {"masks": np.array(list(map(in_blocks, truths)), object)}
    info = described(Preprocessing(), "abcdef")
    figures = METRIC.figures(METRIC.records(outputs, targets, info), info)

    truth, answer = (np.concatenate([own.ravel() for own in side]) for side in (truths, answers))
    pair = truth[truth != IGNORE], answer[truth != IGNORE]
    assert figures["miou"] == pytest.approx(jaccard_score(*pair, average="macro"), abs=1e-12)
    ious = [row["iou"] for row in figures["classes"].values()]
    assert ious[:5] == pytest.approx(jaccard_score(*pair, average=None))


def test_crops_favour_a_defect_of_a_thousandth_of_the_pixels(tmp_path):
    masks = np.zeros((10, 700, 700), np.uint8)
    masks[3, 600:670, 20:90] = 1
    stem = tmp_path / "train"
    write_targets([{"mask": to_text(mask), "ids": [0, 1]} for mask in masks], stem)
    with PackWriter(stem, len(masks)) as pack:
        for row, mask in enumerate(masks):
            pack.put(row, bytes(16), Record(in_blocks(photo_of(mask))))
    split, rules = MaskSplit(stem), Preprocessing(size=128, whole_up_to=0)

    def share(rare):
        params = SamplingParams(augment=AugmentParams(rare=rare))
        crops = (split.training_example(n % 10, rules, params, Random(n)) for n in range(100))
        return np.mean([1 in crop.targets["classes"] for crop in crops])

    assert share(0) < 0.03
    assert 0.2 < share(0.3) < 0.4
    assert split.example(3, rules)["images"][..., 1].any()


@pytest.mark.parametrize("name", ["cross_entropy", "hardest", "dice", "lovasz"])
def test_a_loss_and_its_gradient_are_pytorchs(reference, name):
    random = np.random.default_rng(0)
    values, classes = random.normal(size=(300, 5)).astype(np.float32), random.integers(4, size=300)
    weights = random.uniform(0.5, 2, 5).astype(np.float32)
    logits = paddle.to_tensor(values, stop_gradient=False)
    logs = paddle.nn.functional.log_softmax(logits)
    truth, levels = floats(np.eye(5)[classes]), 2**21  # so many that no two pixels tie
    loss = {
        "cross_entropy": lambda: losses.cross_entropy(logs, truth, floats(weights)),
        "hardest": lambda: losses.cross_entropy(logs, truth, floats(weights), 0.25, levels),
        "dice": lambda: losses.dice(logs.exp(), truth),
        "lovasz": lambda: losses.lovasz(logs.exp(), truth, levels),
    }[name]()
    loss.backward()
    expected, gradient = reference("pixel_loss", name, values, classes, weights)
    assert float(loss) == pytest.approx(expected, rel=1e-5)
    assert relative_error(logits.grad.numpy(), gradient) < 1e-4


def test_ties_within_the_usual_levels_hardly_change_lovasz_or_its_gradient(reference):
    random = np.random.default_rng(0)
    values, classes = random.normal(0, 2, (2000, 3)).astype("f4"), random.integers(3, size=2000)
    logits = paddle.to_tensor(values, stop_gradient=False)
    loss = losses.lovasz(paddle.nn.functional.softmax(logits), floats(np.eye(3)[classes]))
    loss.backward()
    expected, gradient = reference("pixel_loss", "lovasz", values, classes, np.ones(3, "f4"))
    assert float(loss) == pytest.approx(expected, rel=1e-5)
    assert relative_error(logits.grad.numpy(), gradient) < 1e-2


def test_lovasz_of_sure_answers_is_one_less_their_miou():
    classes, answers = np.random.default_rng(0).integers(3, size=(2, 200))
    loss = losses.lovasz(floats(np.eye(3)[answers]), floats(np.eye(3)[classes]))
    assert float(loss) == pytest.approx(1 - jaccard_score(classes, answers, average="macro"))
