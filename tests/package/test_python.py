"""The Python package, in an environment that has only what its requirements.txt names."""

import json
import shutil
import sys
from base64 import b64decode

import av
import clips
import numpy as np
import pytest
from answers import STORED, TASKS, assert_same_answer
from PIL import ExifTags, Image
from samples import encoded, run, write

import paddleline

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")


def packaged(bundle, folder):
    """Return what runs its script."""
    run("paddleline", "package", bundle, "--target=python", "--out", folder / "package")
    run("uv", "venv", "--quiet", "--python", sys.executable, folder / "venv")
    python = folder / "venv/bin/python"
    requirements = folder / "package/requirements.txt"
    options = "--quiet", "--no-config", "--python", python
    run("uv", "pip", "install", *options, "--requirement", requirements)
    run(python, "-I", "-c", "import paddleline", status=1)
    return python, "-E", folder / "package/predict.py"


def photos(original, folder):
    image, turned = Image.open(original), Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    large = image.resize((image.width * 9 + 3, image.height * 9))
    write(folder / "large.jpg", encoded(large, quality=95))
    write(folder / "turned.webp", encoded(image.rotate(90, expand=True), "WEBP", exif=turned))
    write(folder / "inner/narrow.png", encoded(image.crop((0, 0, image.width - 21, 59)), "PNG"))
    return [original, folder]


def videos(original, folder):
    with av.open(original) as file:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])
    write(folder / "long.mp4", clips.video([*frames] * 3 + [*frames[::-1]] * 3))
    return [original, folder]


def texts(original, folder):
    text = original.read_text().strip()
    write(folder / "whole.txt", f"😀 {text}\n" * 40)
    return [write(folder.with_name("lines.txt"), f"{text}\n\n{text[5:]}\n"), folder, "--text", text]


@pytest.mark.parametrize("task", [own for own in TASKS if own != "generation"])
def test_it_prints_what_predict_does(task, tmp_path):
    bundle, (original,) = STORED / task / "bundle", (STORED / task).glob("input.*")
    inputs = {".jpg": photos, ".mp4": videos, ".txt": texts}[original.suffix]
    arguments = inputs(original, tmp_path / "inputs")
    ours = run(*packaged(bundle, tmp_path), *arguments)
    expected = run("paddleline", "predict", bundle, *arguments, "--json").stdout.splitlines()
    assert not ours.stderr
    assert len({line.partition(",")[2] for line in expected}) > 1
    for own, theirs in zip(ours.stdout.splitlines(), expected, strict=True):
        assert_same_answer(json.loads(own), json.loads(theirs))


def test_a_generators_package_makes_the_bundles_images(tmp_path):
    bundle = STORED / "generation/bundle"
    script = packaged(bundle, tmp_path)
    ours = run(*script, "--count=4").stdout.splitlines()
    for own, theirs in zip(ours, paddleline.load(bundle).predict([0, 1, 2, 3]), strict=True):
        assert_same_answer(json.loads(own), theirs)
    run(*script, "--out", tmp_path / "made")
    assert (tmp_path / "made/000000.png").read_bytes() == b64decode(json.loads(ours[0])["image"])


def test_a_bad_file_is_reported_and_an_edited_script_is_not_replaced(bundle, tmp_path):
    script = packaged(bundle, tmp_path)
    good = STORED / "classification/input.jpg"
    done = run(*script, write(tmp_path / "empty.jpg", b""), "no.jpg", good, "--top=1", status=1)
    assert done.stderr.splitlines() == [
        f"error: {tmp_path / 'empty.jpg'}: the file is empty",
        "error: no.jpg: No such file or directory",
    ]
    expected = run("paddleline", "predict", bundle, good, "--top=1", "--json").stdout
    assert_same_answer(json.loads(done.stdout), json.loads(expected))

    again = "paddleline", "package", bundle, "--target=python", "--out", tmp_path / "package"
    run(*again)
    write(script[-1], "mine")
    assert "has been edited" in run(*again, status=1).stderr
    assert script[-1].read_text() == "mine"
