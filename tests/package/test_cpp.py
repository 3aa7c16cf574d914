"""The C++ example gives `predict`'s answers."""

import json
import shutil

import cv2
import numpy as np
import pytest
from answers import STORED, assert_same_answer
from bundles import scores_of
from imports import ROOT
from PIL import ExifTags, Image
from samples import encoded, picture, run, write

import paddleline
from paddleline.deploy.standalone import write_steps

pytestmark = pytest.mark.xdist_group("cpp")


@pytest.fixture(scope="module")
def program(onnxruntime_cpp, tmp_path_factory):
    build = tmp_path_factory.mktemp("build")
    run("cmake", "-S", ROOT / "examples/cpp", "-B", build, f"-DCMAKE_PREFIX_PATH={onnxruntime_cpp}")
    run("cmake", "--build", build)
    return build / "classify"


def test_classes_of_turned_and_deep_images(program, bundle, tmp_path):
    files, exif = [], Image.Exif()
    for turn in range(1, 9):
        exif[ExifTags.Base.Orientation] = turn
        photo = encoded(picture(0, (70, 40)), exif=exif, subsampling=0)
        files.append(write(tmp_path / f"{turn}.jpg", photo))
    twelve_bits = 16 * np.asarray(picture(1, tint=(120, 0, 0)), np.uint16)
    files.append(write(tmp_path / "deep.png", cv2.imencode(".png", twelve_bits)[1].tobytes()))
    done = run(program, bundle, write(tmp_path / "empty.jpg", b""), *files, status=1)
    assert done.stderr.startswith(f"error: {tmp_path / 'empty.jpg'}")
    expected = paddleline.load(bundle).predict(files)
    assert np.ptp([scores_of(answer)["=1+1"] for answer in expected]) > 0.05
    for ours, python in zip(map(json.loads, done.stdout.splitlines()), expected, strict=True):
        assert_same_answer(ours, python, 0.01)


@pytest.mark.parametrize("task", ["detection", "instances", "segmentation"])
def test_boxes_and_masks_from_a_package_and_from_a_bundle(program, task, tmp_path):
    old = STORED / task / "bundle"
    photo = write(tmp_path / "a.png", encoded(Image.open(STORED / task / "input.jpg"), "PNG"))
    predictor = paddleline.load(old)
    assert "paddleline package" in run(program, old, photo, status=1).stderr
    run("paddleline", "package", old, "--target=python", "--out", tmp_path / "package")
    write_steps(shutil.copytree(old, tmp_path / "bundle"), predictor.info)
    for folder in ("package", "bundle"):
        ours = json.loads(run(program, tmp_path / folder, photo).stdout)
        assert_same_answer(ours, predictor.predict(photo)[0])
