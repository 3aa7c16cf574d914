"""Compares a client's answers with those of `predict`."""

import base64

import numpy as np
import pytest
from imports import ROOT
from pictured import pixels_in
from pycocotools import mask as coco

from paddleline.vision.images.boxes import iou
from paddleline.vision.images.masks import from_png

STORED = ROOT / "tests/stored/v1-tasks"
TASKS = sorted(folder.name for folder in STORED.iterdir())


def ids_of(answer):
    return np.atleast_3d(from_png(base64.b64decode(answer["mask"])))[..., 0]


def assert_same_answer(ours, expected, noise=0.02):
    """Resizing in ONNX moves some pixels by one level, and scores by up to `noise`."""
    assert ours.keys() == expected.keys()
    for key, value in expected.items():
        if key == "mask":
            assert (ids_of(ours) == ids_of(expected)).mean() > 1 - noise
        elif key == "image":
            assert_same_image(ours[key], value)
        elif key in ("areas", "embedding"):
            assert ours[key] == pytest.approx(value, abs=noise)
        elif key == "boxes":
            _assert_same_objects(ours[key], value, noise)
        elif key in ("labels", "spans"):
            in_order = [sorted(own, key=_identity) for own in (ours[key], value)]
            for own, theirs in zip(*in_order, strict=True):
                assert own == pytest.approx(theirs, abs=noise)
        else:
            assert ours[key] == value


def assert_same_image(ours, expected):
    """Each is a PNG in base64. Rounding may go either way."""
    first, second = (pixels_in({"image": own}).astype(int) for own in (ours, expected))
    assert first.shape == second.shape
    assert np.abs(first - second).max() <= 1


def _identity(found):
    return found.get("start", 0), found["name"]


def _assert_same_objects(ours, expected, noise):
    assert len(ours) == len(expected)
    for theirs in expected:
        alike = [own for own in ours if own["name"] == theirs["name"]]
        overlaps = iou(np.array([own["box"] for own in alike]), np.array(theirs["box"]))
        own = alike[overlaps.argmax()]
        assert own.keys() == theirs.keys()
        assert overlaps.max() > 1 - 2 * noise
        assert own["score"] == pytest.approx(theirs["score"], abs=noise)
        if "mask" in theirs:
            assert own["mask"]["size"] == theirs["mask"]["size"]
            masks = [coco.decode(each["mask"]) for each in (own, theirs)]
            assert (masks[0] != masks[1]).sum() <= 2 * noise * masks[1].sum()
