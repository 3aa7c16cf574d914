import csv
import io
import json
import shutil
import sys
from io import BytesIO
from threading import get_ident
from time import sleep
from unittest.mock import patch

import numpy as np
import pytest
from bundles import bundle_of, scores_of
from imports import ROOT
from networks import model_for
from PIL import ExifTags, Image
from samples import encoded, picture, run, write, write_images
from scipy.special import softmax

import paddleline
from paddleline.deploy.runtimes import InParts
from paddleline.errors import UserError
from paddleline.models.storage import load_model
from paddleline.tasks.classification.commands.gallery import Gallery
from paddleline.vision.images.resize import evaluation_view


def test_every_form_of_an_image_gives_the_models_calibrated_scores(bundle, tmp_path):
    photo, exif = picture(0, (90, 50)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    file = write(tmp_path / "a.png", encoded(photo.rotate(90, expand=True), "PNG", exif=exif))
    forms = [file, str(file), file.read_bytes(), Image.open(file), np.asarray(photo)]
    model, predictor = load_model(bundle.with_name("model")), paddleline.load(bundle)
    view = evaluation_view(np.asarray(photo), model.info.preprocessing)
    scores = softmax(model.infer(view[None])[0] / predictor.info.temperature)
    expected = {model.info.classes[i]: scores[i] for i in np.argsort(-scores)}

    predictions = predictor.predict(forms)
    assert [p["file"] for p in predictions] == [str(file)] * 2 + [None] * 3
    for prediction in predictions:
        assert list(scores_of(prediction)) == list(expected)
        assert scores_of(prediction) == pytest.approx(expected, rel=1e-4)


def test_one_image_a_batch_and_none_each_give_a_list(bundle):
    predictor, pixels = paddleline.load(bundle), np.asarray(picture(0))
    assert [len(predictor.predict(x)) for x in (pixels, np.stack([pixels] * 40), [])] == [1, 40, 0]
    for bad in (pixels / 255, pixels[:0]):
        with pytest.raises(UserError, match="must be uint8"):
            predictor.predict(bad)


def test_the_command_reports_a_bad_file_and_goes_on(bundle, tmp_path):
    good = [tmp_path / "a.jpg", tmp_path / "more/z.jpg"]
    write_images(tmp_path, [*good, ".ipynb_checkpoints/c.jpg"])
    write(tmp_path / "b.jpg", b"")
    write(tmp_path / "notes.txt", "not an image")
    done = run("paddleline", "predict", bundle, tmp_path, "--json", status=1)
    assert done.stderr == f"error: {tmp_path / 'b.jpg'}: the file is empty\n"
    assert list(map(json.loads, done.stdout.splitlines())) == paddleline.load(bundle).predict(good)


def test_the_command_follows_linked_folders_and_names_a_broken_link(bundle, tmp_path):
    folder = write_images(tmp_path / "in", [".22/a.jpg"])
    (folder / "linked").symlink_to(write_images(tmp_path / "elsewhere", ["b.jpg"]))
    (folder / "loop").symlink_to(folder)
    (folder / "gone").symlink_to(tmp_path / "unmounted")
    done = run("paddleline", "predict", bundle, "in", "--json", cwd=tmp_path, status=1)
    files = [json.loads(line)["file"] for line in done.stdout.splitlines()]
    assert files == ["in/.22/a.jpg", "in/linked/b.jpg"]
    assert "in/gone: No such file" in done.stderr


def test_names_stay_text_in_the_csv_the_table_and_the_card(bundle, tmp_path):
    write_images(tmp_path, ["@a,b.jpg"])
    done = run("paddleline", "predict", bundle, "@a,b.jpg", "--csv", cwd=tmp_path)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert {row["file"] for row in rows} == {"'@a,b.jpg"}
    assert {row["label"] for row in rows} == {"'=1+1", "<script>alert(1)</script>", "[red]猫"}
    assert "[red]猫" in run("paddleline", "predict", bundle, tmp_path).stdout
    assert '\n    "<script>alert(1)</script>"\n' in (bundle / "README.md").read_text()


def test_prediction_and_serving_need_none_of_the_pipelines_packages(bundle, tmp_path):
    absent = "paddle dvc snakemake sklearn scipy onnx ruamel joblib charset_normalizer".split()
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    code += "import paddleline.server.app; from paddleline.cli.app import main; main()"
    done = run(sys.executable, "-c", code, "predict", bundle, write_images(tmp_path, ["a.jpg"]))
    assert "a.jpg  " in done.stdout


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


def test_a_retrieval_bundle_indexes_and_searches_a_gallery(colours, bundle, tmp_path):
    embedder = bundle_of(model_for(colours, task="retrieval", embedding=8), colours, tmp_path)
    photos = write_images(tmp_path / "photos", [f"{i}.jpg" for i in range(20)])
    run("paddleline", "index", embedder, photos, "--out", gallery := tmp_path / "gallery")
    done = run("paddleline", "search", embedder, gallery, photos / "7.jpg", "--json", "--top", 2)
    first, second = json.loads(done.stdout)["matches"]
    assert (first["file"], first["score"]) == (str(photos / "7.jpg"), pytest.approx(1))
    assert second["score"] < first["score"]
    with pytest.raises(UserError, match="task: retrieval"):
        Gallery.load(gallery, paddleline.load(bundle))
    with pytest.raises(UserError, match="not a whole gallery"):
        Gallery.load(write(gallery, gallery.read_bytes()[:99]), paddleline.load(embedder))


def test_an_engine_with_a_largest_batch_is_given_a_larger_one_in_parts(bundle):
    runtime = paddleline.load(bundle).runtime
    inputs = paddleline.load(bundle).info.preprocessing.example_inputs(7)
    with patch.object(runtime, "run", wraps=runtime.run) as run_part:
        outputs = InParts(runtime, 3)(inputs)
    assert [len(call.args[0]["images"]) for call in run_part.call_args_list] == [3, 3, 1]
    np.testing.assert_allclose(outputs, runtime(inputs), atol=1e-5)


def test_many_files_on_several_cores_get_the_same_answers_in_order():
    files = [encoded(picture(number)) if number % 50 else b"?" for number in range(150)]
    bundle = ROOT / "tests/stored/v1/bundle"
    alone, shared = (paddleline.load(bundle, threads) for threads in (1, 2))
    expected, found = (list(map(str, own.stream(files))) for own in (alone, shared))
    assert found == expected
    assert len(set(found)) > 100
    assert "_on_one_thread" in vars(shared)


def test_a_lazy_image_late_in_a_long_stream_is_loaded_by_one_thread():
    lazy = Image.open(BytesIO(encoded(picture(1))))
    loaders = set()
    load = lazy.load

    def noted_load():
        loaders.add(get_ident())
        sleep(0.01)  # so that another thread takes the next batch
        return load()

    lazy.load = noted_load
    files = [encoded(picture(number)) for number in range(80)]
    predictor = paddleline.load(ROOT / "tests/stored/v1/bundle", 2)
    answers = predictor.predict([*files, *[lazy] * 32, *files])
    assert loaders == {get_ident()}
    assert answers[:80] == answers[-80:] != answers[80:160]
