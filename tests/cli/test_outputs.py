"""No command replaces what a user has written, and corrected predictions are training data."""

import csv
import io
import json
import shutil
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import outlined
import pytest
import scenes
from bundles import bundle_of
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from imports import ROOT
from networks import model_for
from samples import colour_dataset, encoded, write
from typer.testing import CliRunner
from workspaces import contents

from paddleline.cli.app import app
from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.vision.images.masks import from_png, to_png

STORED = ROOT / "tests/stored/v1-tasks"
MADE = [scene for scene in outlined.made(6) if scene.shapes]
USERS_OWN = ["notes.txt", "classes.txt", "predictions.csv", "predictions.json", "mistakes-2.csv"]


def command(*arguments):
    """Its error, if it has one for the user."""
    result = CliRunner().invoke(app, list(map(str, arguments)))
    if not isinstance(result.exception, UserError | None):
        raise result.exception
    return result.exception


def predict(task, images, out):
    return command("predict", STORED / task / "bundle", images, "--out", out)


@pytest.fixture
def photos(tmp_path):
    scenes.save_images(tmp_path / "photos", MADE, "{file}")
    return tmp_path / "photos"


@pytest.fixture(scope="module")
def commands(tmp_path_factory, colours):
    """Each takes its output folder."""
    folder = tmp_path_factory.mktemp("inputs")
    scenes.save_images(folder / "photos", MADE, "{file}")
    classes, boxes = colour_dataset(folder / "classes", 2), scenes.coco(folder / "boxes")
    retrieval = bundle_of(model_for(colours, task="retrieval", embedding=8), colours, folder)
    classifier = STORED / "classification/bundle"
    return {
        **{
            task: lambda out, task=task: predict(task, folder / "photos", out)
            for task in ("detection", "segmentation", "instances")
        },
        "evaluate": lambda out: command("evaluate", classifier, classes, "--out", out),
        "check": lambda out: command("check", boxes, "--out", out / "sheet.jpg"),
        "index": lambda out: command("index", retrieval, classes, "--out", out / "gallery.npz"),
        "workspace": lambda out: (
            command("init", out, "--data", classes, "--no-git") and command("sync", out)
        ),
    }


@pytest.mark.parametrize(
    "name", ["detection", "segmentation", "instances", "evaluate", "check", "index", "workspace"]
)
@settings(max_examples=5, phases=[Phase.generate])
@given(data=st.data())
def test_every_edit_of_an_output_folder_outlasts_the_next_run(
    commands, tmp_path_factory, name, data
):
    out = Path(mkdtemp(dir=tmp_path_factory.getbasetemp()))
    assert commands[name](out) is None
    written = sorted(str(file) for file in contents(out) if not file.name.startswith("."))
    names = data.draw(st.sets(st.sampled_from(written), min_size=1, max_size=6))
    names |= data.draw(st.sets(st.sampled_from(USERS_OWN)))
    names |= {"workflow/requirements.txt"}.intersection(written)
    before = contents(out)
    edits = {own: before.get(Path(own), b"") + b"\n# mine" for own in names}
    for own, edit in edits.items():
        write(out / own, edit)
    commands[name](out)
    assert {own: (out / own).read_bytes() for own in edits} == edits


@pytest.mark.parametrize(
    "name", ["detection", "segmentation", "instances", "evaluate", "check", "index"]
)
def test_a_second_run_replaces_its_own_files_and_adds_none(commands, tmp_path, name):
    assert commands[name](tmp_path) is None
    before = contents(tmp_path).keys()
    assert commands[name](tmp_path) is None
    assert contents(tmp_path).keys() == before


def test_evaluate_reads_corrections_from_its_own_table_and_keeps_it(tmp_path):
    data, out = colour_dataset(tmp_path / "data", 3), tmp_path / "out"
    (data / "red/0.jpg").rename(data / "blue/wrong.jpg")
    evaluate = "evaluate", STORED / "classification/bundle", data, "--out", out
    command(*evaluate)
    typed = (out / "mistakes.csv").read_text().rstrip() + "red\n"
    write(out / "mistakes.csv", typed)
    assert command(*evaluate, "--corrections", out / "mistakes.csv") is None
    assert (out / "mistakes.csv").read_text() == typed
    assert json.loads((out / "evaluation.json").read_text())["top1"] == 1


def boxes_in(folder):
    """By the image's name, for images that are the photos themselves."""
    assert recognised_task(folder, None) == "detection"
    result = scenes.audited(folder)
    originals = {encoded(scene.image, quality=95) for scene in MADE}
    assert {result.source.read(file) for file in result.boxes} == originals
    return {
        Path(file).name: [(box.name, tuple(np.round(box.corners))) for box in own]
        for file, own in result.boxes.items()
    }


def correct_yolo(out):
    write(out / "labels/photo 0.txt", "1 0.25 0.25 0.5 0.5\n")


def correct_coco(out):
    coco = json.loads((out / "predictions.json").read_text())
    others = [own for own in coco["annotations"] if own["image_id"] != 1]
    coco["annotations"] = [*others, {"image_id": 1, "category_id": 2, "bbox": [0, 0, 48, 32]}]
    write(out / "predictions.json", json.dumps(coco))


def correct_csv(out):
    rows = csv.reader(io.StringIO((out / "predictions.csv").read_text()))
    kept = [",".join(row) for row in rows if row[0] != "photo 0.jpg"]
    write(out / "predictions.csv", "\n".join([*kept, "photo 0.jpg,red,1,0,0,48,32"]))


@pytest.mark.parametrize("correct", [correct_yolo, correct_coco, correct_csv])
@pytest.mark.parametrize("place", ["out", "photos"])
def test_boxes_come_back_as_they_were_corrected_in_any_format(photos, tmp_path, correct, place):
    out = tmp_path / place
    predict("detection", photos, out)
    expected = boxes_in(out) | {"photo 0.jpg": [("red", (0, 0, 48, 32))]}
    correct(out)
    assert boxes_in(out) == expected
    assert predict("detection", photos, out) is None
    assert (
        boxes_in(Path(shutil.make_archive(tmp_path / "sent", "zip", tmp_path, place))) == expected
    )


def test_a_box_that_is_only_moved_counts_and_a_deleted_file_stays_deleted(photos, tmp_path):
    predict("detection", photos, tmp_path / "out")
    before = boxes_in(tmp_path / "out")
    file = tmp_path / "out/labels/photo 0.txt"
    write(file, "1 0.25 0.25 0.5 0.5\n" + "".join(file.read_text().splitlines(True)[1:]))
    assert ("red", (0, 0, 48, 32)) in boxes_in(tmp_path / "out")["photo 0.jpg"]
    file.unlink()
    predict("detection", photos, tmp_path / "out")
    assert boxes_in(tmp_path / "out") == before | {"photo 0.jpg": []}


def test_corrections_in_two_formats_are_asked_about(photos, tmp_path):
    predict("detection", photos, tmp_path / "out")
    correct_yolo(tmp_path / "out")
    correct_coco(tmp_path / "out")
    with pytest.raises(UserError, match=r"corrected in coco and yolo\. Set --layout"):
        scenes.audited(tmp_path / "out")


def test_another_image_of_the_same_name_never_gets_corrected_labels(photos, tmp_path):
    predict("detection", photos, tmp_path / "out")
    correct_yolo(tmp_path / "out")
    before = contents(tmp_path / "out")
    other = write(tmp_path / "other/photo 0.jpg", encoded(MADE[1].image))
    assert "is another image" in str(predict("detection", other, tmp_path / "out"))
    assert contents(tmp_path / "out") == before


def test_the_users_files_beside_the_inputs_stay_and_do_not_confuse_the_reading(photos):
    own = {"classes.txt": b"cat\n", "predictions.csv": b"mine\n", "predictions.json": b"[]"}
    for name, data in own.items():
        write(photos / name, data)
    assert predict("detection", photos, photos) is None
    assert {name: (photos / name).read_bytes() for name in own} == own
    assert {name for own in boxes_in(photos).values() for name, _ in own} == set(scenes.NAMES)


@pytest.mark.parametrize("place", ["out", "photos"])
def test_a_mask_comes_back_as_it_was_corrected(photos, tmp_path, place):
    out = tmp_path / place
    predict("segmentation", photos, out)
    write(out / "photo 0.png", to_png(MADE[0].ids))
    assert predict("segmentation", photos, out) is None
    assert recognised_task(out, None) == "segmentation"
    result = outlined.audited("segmentation", out)
    assert result.classes == outlined.CLASSES
    masks = {Path(file).stem: result.class_ids(file) for file in result.masks}
    assert masks.keys() == {scene.stem for scene in MADE}
    np.testing.assert_array_equal(masks["photo 0"], MADE[0].ids)
    np.testing.assert_array_equal(masks["photo 1"], from_png((out / "photo 1.png").read_bytes()))


@given(st.integers(0, 10**6))
@settings(max_examples=30)
def test_yolos_one_outline_holds_every_piece_and_hole_of_a_mask(seed):
    from paddleline.image_labels.objects.outlines import Polygons
    from paddleline.tasks.instances.inference import outline_of
    from paddleline.vision.images.patches import Patch

    inside = np.random.default_rng(seed).random((6, 7)).repeat(2, 0).repeat(3, 1) > 0.5
    shares = (outline_of(Patch.around(inside)) / (21, 12)).round(6)
    canvas = np.zeros(inside.shape, np.uint8)
    Polygons([shares]).paint(canvas, 1, (21, 12))
    np.testing.assert_array_equal(canvas, inside)
