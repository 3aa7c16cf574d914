import json
import shutil
import sys

import numpy as np
import pytest
from networks import random_model
from PIL import ExifTags, Image
from samples import encoded, picture, run, write, write_images
from scipy.special import softmax

import paddleline
from paddleline.data.resize import evaluation_view
from paddleline.deploy.bundle import seal_bundle
from paddleline.errors import UserError
from paddleline.models.export import export_model


@pytest.fixture(scope="module")
def model():
    return random_model()


@pytest.fixture(scope="module")
def bundle(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    export_model(model, folder)
    seal_bundle(folder, model.info)
    return folder


def test_every_form_of_an_image_gives_the_models_scores(model, bundle, tmp_path):
    photo, exif = picture(0, (90, 50)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    file = write(tmp_path / "a.png", encoded(photo.rotate(90, expand=True), "PNG", exif=exif))
    forms = [file, str(file), file.read_bytes(), Image.open(file), np.asarray(photo)]
    view = evaluation_view(np.asarray(photo), model.info.preprocessing)
    scores = softmax(model.infer(view[None])[0])
    best = np.argsort(-scores)[:5]

    predictions = paddleline.load(bundle).predict(forms)
    assert [p["file"] for p in predictions] == [str(file)] * 2 + [None] * 3
    for prediction in predictions:
        assert [label["name"] for label in prediction["labels"]] == [f"class {i}" for i in best]
        assert [label["score"] for label in prediction["labels"]] == pytest.approx(
            scores[best], rel=1e-4
        )


def test_one_image_a_batch_and_none_each_give_a_list(bundle):
    predictor, pixels = paddleline.load(bundle), np.asarray(picture(0))
    assert [len(predictor.predict(x)) for x in (pixels, np.stack([pixels] * 40), [])] == [1, 40, 0]
    with pytest.raises(UserError, match="must be uint8"):
        predictor.predict(pixels / 255)


def test_the_command_reports_a_bad_file_and_goes_on(bundle, tmp_path):
    good = [tmp_path / "a.jpg", tmp_path / "more/z.jpg"]
    write_images(tmp_path, [*good, ".ipynb_checkpoints/c.jpg"])
    write(tmp_path / "b.jpg", b"")
    write(tmp_path / "notes.txt", "not an image")
    done = run("paddleline", "predict", bundle, tmp_path, "--json", status=1)
    assert done.stderr == f"error: {tmp_path / 'b.jpg'}: the file is empty\n"
    expected = [paddleline.load(bundle).predict(file)[0] for file in good]
    assert list(map(json.loads, done.stdout.splitlines())) == expected


def test_prediction_needs_none_of_the_pipelines_packages(bundle, tmp_path):
    absent = "paddle dvc snakemake sklearn scipy onnx ruamel joblib charset_normalizer".split()
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    code += "from paddleline.cli.app import main; main()"
    done = run(sys.executable, "-c", code, "predict", bundle, write_images(tmp_path, ["a.jpg"]))
    assert "a.jpg: class " in done.stdout


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.onnx", lambda data: data[:-1] + b"?", "missing or damaged"),
        ("bundle.json", lambda data: data[:40], "is damaged"),
        ("bundle.json", lambda data: data.replace(b"classes", b"names"), "model.classes"),
        ("bundle.json", lambda data: data.replace(b'version": 1', b'version": 9'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused_with_the_cause(
    bundle, tmp_path, file, damage, message
):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    write(copy / file, damage((copy / file).read_bytes()))
    with pytest.raises(UserError, match=message):
        paddleline.load(copy)
