from random import Random

import cv2
import numpy as np
import pytest
from PIL import Image
from samples import picture
from scipy.stats import ks_2samp

from paddleline.vision.images import policies, transforms
from paddleline.vision.images.augment_params import (
    AugmentParams,
    EraseParams,
    JitterParams,
    RandAugment,
)
from paddleline.vision.images.mixing import cutmix_mask, fmix_mask, mix_batch
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.resize import evaluation_view, shrink

pytestmark = pytest.mark.xdist_group("reference")

PIXELS = np.array(picture(0, (61, 47)))
FILL = (124, 116, 104)


@pytest.mark.parametrize("size", [(97, 64), (64, 99), (33, 20), (40, 40)])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic", "lanczos"])
def test_the_pil_rules_give_torchvisions_pixels(reference, size, interpolation):
    pixels = np.asarray(picture(1, size))
    rules = Preprocessing(size=32, resize=37, interpolation=interpolation)
    expected = reference("resize_and_crop", pixels, 37, 32, interpolation)
    np.testing.assert_array_equal(evaluation_view(pixels, rules), expected)


def test_the_opencv_rules_round_the_long_side_and_floor_the_crop():
    pixels = np.asarray(picture(1, (500, 375)))
    rules = Preprocessing(size=224, resize=256, backend="opencv")
    expected = cv2.resize(pixels, (341, 256))[16:240, 58:282]
    np.testing.assert_array_equal(evaluation_view(pixels, rules), expected)


@pytest.mark.parametrize("size", [(97, 64), (20, 30), (3000, 40), (1, 9000)])
def test_shrinking_first_leaves_the_evaluation_view_unchanged(size):
    pixels, rules = np.asarray(picture(1, size)), Preprocessing(size=32, resize=36)
    view = evaluation_view(pixels, rules)
    assert view.shape == (32, 32, 3)
    np.testing.assert_array_equal(evaluation_view(shrink(pixels, rules), rules), view)


def test_random_crops_are_distributed_like_torchvisions(reference):
    shape, area, ratio, random = (240, 320), (0.08, 1.0), (0.75, 4 / 3), Random(0)
    ours = np.array([transforms.random_box(shape, area, ratio, random) for _ in range(3000)])
    theirs = np.array(reference("crop_boxes", shape, area, ratio, 3000))
    assert min(ks_2samp(ours[:, i], theirs[:, i]).pvalue for i in range(4)) > 0.001


def test_a_strip_that_no_crop_fits_gives_its_centre():
    strip = np.zeros((10, 400, 3), np.uint8)
    strip[:, 190:210] = 255
    assert transforms.random_resized_crop(strip, 16, (0.9, 1), (0.75, 1.33), Random(0)).min() == 255


@pytest.mark.parametrize(("border", "mode"), [("pad", "constant"), ("mirror", "reflect")])
def test_pad_and_crop_gives_every_shift_and_nothing_else(border, mode):
    padded = np.pad(PIXELS, ((2, 2), (2, 2), (0, 0)), mode)
    shifts = {padded[y : y + 47, x : x + 61].tobytes() for y in range(5) for x in range(5)}
    views = (transforms.pad_and_crop(PIXELS, 2, Random(i), border) for i in range(400))
    assert {view.tobytes() for view in views} == shifts


def test_flips_come_at_their_chance():
    rules, params = Preprocessing(size=32), AugmentParams(crop="center", flip=0.25)
    plain = evaluation_view(PIXELS, rules)
    views = [transforms.training_view(PIXELS, rules, params, Random(i)) for i in range(800)]
    flipped = sum(np.array_equal(view, plain[:, ::-1]) for view in views)
    assert flipped + sum(np.array_equal(view, plain) for view in views) == 800
    assert flipped == pytest.approx(200, abs=40)


class AtTheTop(Random):
    def uniform(self, low, high):
        return high


@pytest.mark.parametrize(
    ("name", "amount"), [("brightness", 1.3), ("contrast", 1.3), ("saturation", 1.3), ("hue", 0.3)]
)
def test_colour_jitter_matches_torchvision(reference, name, amount):
    ours = transforms.color_jitter(PIXELS, JitterParams(**{name: 0.3}), AtTheTop(0))
    assert np.abs(ours.astype(int) - reference("adjust", name, PIXELS, amount)).max() <= 2


@pytest.mark.parametrize("fill", ["noise", "mean"])
def test_erasing_changes_one_box_within_its_bounds(fill):
    black, params = np.zeros((100, 100, 3), np.uint8), EraseParams(area=(0.1, 0.2), fill=fill)
    for seed in range(20):
        erased = transforms.erase(black, params, Preprocessing(), Random(seed))
        rows, columns = np.nonzero(erased.any(2))
        box = erased[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        assert 950 <= box.size / 3 <= 2050
        np.testing.assert_allclose(box.mean((0, 1)), FILL, atol=8)
        assert (box[..., 0].std() > 30) == (fill == "noise")
    assert not black.any()


TIMM_NAMES = {
    "autocontrast": "AutoContrast", "solarize_add": "SolarizeAdd", "shear_x": "ShearX",
    "shear_y": "ShearY", "translate_x": "TranslateXRel", "translate_y": "TranslateYRel",
    "posterize_gently": "PosterizeOriginal",
}  # fmt: skip
INCREASING = ("posterize", "solarize", "color", "contrast", "brightness", "sharpness")


@pytest.mark.parametrize("magnitude", [3, 9])
@pytest.mark.parametrize(
    ("name", "increasing"),
    [(name, False) for name in [*policies.RANDAUGMENT_OPERATIONS, "posterize_gently"]]
    + [(name, True) for name in INCREASING],
)
def test_each_policy_operation_gives_timms_pixels(reference, name, increasing, magnitude):
    timm_name = TIMM_NAMES.get(name, name.title()) + "Increasing" * increasing
    theirs = reference("timm_operation", timm_name, PIXELS, magnitude, FILL)
    image = Image.fromarray(PIXELS)
    ours = [policies.operate(image, name, magnitude, s, increasing, FILL) for s in (-1, 1)]
    assert {result.tobytes() for result in ours} == {result.tobytes() for result in theirs}


def test_the_autoaugment_policy_is_the_papers(reference):
    ours = [
        [(TIMM_NAMES.get(name, name.title()), chance, level) for name, chance, level in steps]
        for steps in policies.IMAGENET_POLICY
    ]
    assert ours == reference("timm_autoaugment_policy")


def test_a_timm_policy_string_sets_the_number_chance_and_magnitude(monkeypatch):
    assert RandAugment.parse("rand-m9-mstd0.5-inc1") == RandAugment(m=9, mstd=0.5, inc=1)
    levels = []
    monkeypatch.setattr(policies, "operate", lambda image, _, m, *rest: levels.append(m) or image)
    for seed in range(500):
        policies.apply_policy(PIXELS, "rand-m6-n4-p0.25-mstd0.5", FILL, Random(seed))
    assert len(levels) == pytest.approx(500, abs=70)
    assert (np.mean(levels), np.std(levels)) == pytest.approx((6, 0.5), abs=0.08)


@pytest.mark.parametrize("mixer", ["mixup", "cutmix", "fmix"])
def test_a_mixed_target_gives_each_image_its_share_of_the_pixels(mixer):
    levels = np.array([0, 50, 120, 250], np.uint8)
    images = np.broadcast_to(levels[:, None, None, None], (4, 24, 20, 3))
    params, blended = AugmentParams(**{mixer: {"chance": 1}}), 0
    for seed in range(20):
        mixed, targets = mix_batch(
            images, np.eye(4, dtype="f4"), params, np.random.default_rng(seed)
        )
        np.testing.assert_allclose(mixed.mean((1, 2, 3)), targets @ levels, atol=0.501)
        assert mixed.dtype == np.uint8  # rounded to whole levels
        np.testing.assert_allclose(targets.sum(1), 1, atol=1e-6)
        blended += (targets.max(1) < 0.99).any()
    assert blended > 10


def test_cutmix_cuts_one_box_of_the_drawn_area():
    masks = [cutmix_mask((40, 40), 0.75, np.random.default_rng(i)) for i in range(50)]
    cut = [mask == 0 for mask in masks]
    assert all(np.array_equal(box, np.outer(box.any(1), box.any(0))) for box in cut)
    assert max(box.sum() for box in cut) == 400


def test_an_fmix_mask_is_binary_smooth_and_of_the_drawn_area():
    mask = fmix_mask((64, 48), 0.3, np.random.default_rng(0))
    assert set(np.unique(mask)) == {0, 1}
    assert mask.mean() == pytest.approx(0.3, abs=1e-3)
    assert np.abs(np.diff(mask)).mean() < 0.06  # white noise would give 0.42


def test_one_mixer_is_chosen_per_batch_by_the_chances():
    images = np.stack([np.full((16, 16, 3), 255 * (i % 2), np.uint8) for i in range(16)])
    params = AugmentParams(mixup={"chance": 0.2, "alpha": 50}, cutmix={"chance": 0.5, "alpha": 50})
    kinds = []
    for seed in range(600):
        mixed, _ = mix_batch(images, np.eye(16, dtype="f4"), params, np.random.default_rng(seed))
        kinds.append(0 if mixed is images else 1 if len(np.unique(mixed)) > 2 else 2)
    assert np.bincount(kinds) / 600 == pytest.approx([0.3, 0.2, 0.5], abs=0.06)
