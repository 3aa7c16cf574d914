"""16-bit and float images take one range, which prepare finds and the bundle keeps."""

import json

import cv2
import numpy as np
import pytest
from bundles import bundle_of
from imports import ROOT
from networks import model_for
from samples import picture, write

import paddleline
from paddleline.data.cache import open_cache
from paddleline.image_labels.params import ClassParams
from paddleline.labels.part import labels_part
from paddleline.sources.manifest import read_manifest, write_manifest
from paddleline.sources.packing import pack_cache, source_of
from paddleline.vision.images.params import PreprocessParams


def as_file(values):
    return cv2.imencode(".tif" if values.dtype.kind == "f" else ".png", values)[1].tobytes()


def grey(seed):
    """From 0 to 1, both of which it has."""
    values = np.asarray(picture(seed, (16, 16)).convert("L"), float)
    return (values - values.min()) / np.ptp(values)


def cache_of(folder, form, **rules):
    for number in range(24):
        write(folder / "data" / "ab"[number % 2] / f"{number}.tif", as_file(form(grey(number))))
    params, part = ClassParams(source=folder / "data"), labels_part("classification")
    write_manifest(folder / "manifest", **vars(part.prepared(part.audit(params), params).manifest))
    manifest = read_manifest(folder / "manifest")
    source = source_of(manifest, params.source)
    pack_cache(manifest, source, PreprocessParams(size=16, **rules), folder / "cache", folder / "m")
    return open_cache(folder / "cache"), manifest


FORMS = {
    "12 bits": lambda own: (4095 * own).astype(np.uint16),
    "14 bits": lambda own: (16383 * own).astype(np.uint16),
    "14 bits in colour": lambda own: np.dstack([16383 * own] * 3).astype(np.uint16),
    "floats to 1": lambda own: own.astype(np.float32),
    "floats to 255": lambda own: (255 * own).astype(np.float32),
    "a narrow band": lambda own: (29_696 + 2048 * own).astype(np.uint16),
    "signed floats": lambda own: (-1024 + 4096 * own).astype(np.float32),
}


@pytest.mark.parametrize("form", FORMS)
def test_training_sees_the_whole_range_of_the_values(tmp_path, form):
    data, manifest = cache_of(tmp_path, FORMS[form])
    number = int(manifest.files("val")[0][2:-4])
    assert np.abs(data.val.image(0)[..., 0] - 255 * grey(number)).max() <= 1.5


def test_one_pixel_changes_no_other_in_a_bundles_view(tmp_path):
    data, _ = cache_of(tmp_path, FORMS["12 bits"])
    bundle = bundle_of(model_for(data), data, tmp_path)
    described = json.loads((bundle / "bundle.json").read_text())
    assert described["model"]["preprocessing"]["value_range"] == [0, 4095]
    assert "4095 is white" in (bundle / "README.md").read_text()
    values = np.full((16, 16), 2007, np.uint16)
    for brightest in (4095, 4096, 65535):
        values[0, 0] = brightest
        for sample in (as_file(values), values):
            assert (paddleline.load(bundle).view(sample)[1:] == 125).all()


def test_a_hot_pixel_does_not_darken_the_data_set(tmp_path):
    def with_hot_pixel(own):
        values = FORMS["12 bits"](own)
        values[5, 5] = 65535
        return values

    assert cache_of(tmp_path, with_hot_pixel)[0].info.preprocessing.value_range == (0, 4095)


def test_a_range_that_is_set_replaces_the_one_found(tmp_path):
    data, _ = cache_of(tmp_path, FORMS["12 bits"], value_range=(0, 8190))
    assert data.val.image(0).max() in (127, 128)


def test_a_float_image_to_255_suits_a_model_of_8_bit_images_and_an_old_bundle_is_unchanged(bundle):
    file = as_file(np.full((16, 16), 100, np.float32))
    assert (paddleline.load(bundle).view(file) == 100).all()
    assert (paddleline.load(ROOT / "tests/stored/v1/bundle").view(file) == 255).all()
