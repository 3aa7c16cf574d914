"""Inputs of any shape: cropped, stretched or letterboxed, and the way back to the original."""

from random import Random

import numpy as np
import pytest
from bundles import bundle_of
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import fresh_model, photos_for, random_model
from PIL import Image, ImageOps
from samples import cached, colour_dataset, picture, relative_error

import paddleline
from paddleline.errors import UserError
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification.recipes import overridden
from paddleline.vision.images.augment_params import AugmentParams
from paddleline.vision.images.params import Preprocessing
from paddleline.vision.images.resize import evaluation_view, placement, shrink
from paddleline.vision.images.resize_graph import resize_graph
from paddleline.vision.images.transforms import training_view
from paddleline.workspace.recipes import recipe

sides = st.integers(12, 200)


@st.composite
def any_rules(draw):
    size = (draw(st.integers(8, 64)), draw(st.integers(8, 64)))
    fit = draw(st.sampled_from(["crop", "stretch", "letterbox"]))
    resize = None if fit == "letterbox" else min(size) + draw(st.integers(0, 9))
    backend = draw(st.sampled_from(["pil", "opencv", "fast"]))
    return Preprocessing(size=size, resize=resize, fit=fit, backend=backend)


@pytest.mark.parametrize("size", [(300, 100), (100, 300), (400, 200)])
def test_a_letterbox_is_pillows(size):
    rules = Preprocessing(size=(48, 96), fit="letterbox")
    image = picture(0, size)
    expected = ImageOps.pad(image, (96, 48), Image.Resampling.BILINEAR, rules.mean_colour)
    assert np.array_equal(evaluation_view(np.asarray(image), rules), expected)


@given(any_rules(), sides, sides)
def test_the_cached_form_has_the_originals_view(rules, height, width):
    image = np.asarray(picture(0, (width, height)))
    view = evaluation_view(image, rules)
    assert view.shape == (*rules.shape, 3)
    assert np.array_equal(evaluation_view(shrink(image, rules), rules), view)


@given(any_rules(), sides, sides)
def test_a_pixel_of_the_view_leads_back_to_where_it_came_from(rules, height, width):
    rows, columns = np.indices((height, width))
    coordinates = np.dstack([columns, rows, np.full_like(rows, 255)]).astype(np.uint8)
    view = evaluation_view(coordinates, rules)
    y, x = np.nonzero(view[..., 2] == 255)  # not in the bars
    where = placement((height, width), rules)
    centres = np.stack([x, y], 1) + 0.5
    found = where.to_original(centres)
    # At an edge the filter is one-sided, which moves its centre by a little of a view's pixel.
    assert (np.abs(found - 0.5 - view[y, x, :2]) <= 1.01 + 0.1 / where.scale).all()
    assert where.to_view(found) == pytest.approx(centres)


@settings(max_examples=80)
@given(any_rules(), st.sampled_from(["bilinear", "bicubic", "area"]), sides, sides)
def test_the_onnx_graph_gives_the_same_view(rules, interpolation, height, width):
    if rules.backend != "pil" and (interpolation, rules.fit) != ("area", "stretch"):
        rules = rules.model_copy(update={"interpolation": interpolation})
    image = np.asarray(picture(1, (width, height)))
    (view,) = Runtime(resize_graph(rules).SerializeToString(), 1)(image[None])
    assert np.abs(view.astype(int) - evaluation_view(image, rules)).max() <= 2


@pytest.mark.parametrize("crop", ["center", "pad", "random_resized"])
def test_training_sees_a_letterboxs_bars(crop):
    rules = Preprocessing(size=(16, 48), fit="letterbox")
    augment = AugmentParams(crop=crop, area=(0.9, 1))
    view = training_view(np.zeros((40, 40, 3), np.uint8), rules, augment, Random(0))
    assert view.shape == (16, 48, 3)
    assert (tuple(view[8, 4]), tuple(view[8, 24])) == (rules.mean_colour, (0, 0, 0))


def test_a_wide_model_has_the_same_outputs_in_paddle_and_in_every_runtime(tmp_path):
    model = random_model(size=(24, 48))
    data = cached(colour_dataset(tmp_path / "data", 4), tmp_path / "cache", size=(24, 48))
    model.info = model.info.model_copy(update={"classes": list("abcdefghij")})
    bundle = bundle_of(model, data, tmp_path, formats=["with_resize", "ncnn", "triton"])
    photos = photos_for(model)
    for runtime in ("onnxruntime", "openvino", "paddle", "ncnn"):
        outputs = paddleline.load(bundle, runtime=runtime).logits(photos)
        assert relative_error(outputs, model.infer(photos)) < 1e-3
    assert "dims: [24, 48, 3]" in (bundle / "triton/model/config.pbtxt").read_text()


def test_a_network_that_needs_a_square_says_so():
    with pytest.raises(UserError, match="VGG11 takes only square images"):
        fresh_model("VGG11", size=(32, 64))


@pytest.mark.parametrize(
    ("changes", "resize"),
    [({"preprocess.size": [96, 192]}, 105), ({"preprocess.fit": "letterbox"}, None)],
)
def test_a_recipes_margin_follows_the_users_shape(changes, resize):
    assert overridden(recipe("finetune"), changes)["preprocess.resize"] == resize
