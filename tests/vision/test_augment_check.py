"""An augmentation that would change this data's labels is left out, and only such a one."""

import json

import clips
import numpy as np
import outlined
import pytest
import scenes
import signs
from learners import train_params
from samples import cached, picture, run, write
from workspaces import ran, summary

from paddleline.models.info import read_info
from paddleline.models.lineage import Step
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.training.part import model_part
from paddleline.training.recipe import read_recipe
from paddleline.training.whole_run import train_and_save
from paddleline.workspace.documents import read_document

PHOTOS = {"model": "mobilenetv3_small_100", "augment": {"crop": "random_resized", "area": [0.5, 1]}}


def augment_used(data, params, folder):
    """By a run of one epoch."""
    step = Step(stage="train", params="", code="")
    brief = params.model_copy(update={"epochs": 1})
    train_and_save(brief, data, folder / "model", folder / "curves", step)
    return read_recipe(folder / "model").augment


def test_mirror_images_are_not_flipped_and_the_run_says_so(tmp_path, capsys):
    source = signs.as_classes(tmp_path / "signs", 120, (48, 48), (24, 44))
    data = cached(source, tmp_path / "cache", size=28)
    assert augment_used(data, TrainParams(), tmp_path).flip == 0
    assert "flip is off, since with it turn_left and turn_right" in capsys.readouterr().err
    untested = TrainParams(augment={"tested": []})
    assert augment_used(data, untested, tmp_path / "untested").flip == 0.5


@pytest.mark.slow
def test_a_subject_at_the_edge_is_cropped_neither_in_training_nor_in_prediction(tmp_path):
    data = cached(signs.corner_marks(tmp_path / "parts"), tmp_path / "cache", size=96, resize=106)
    augment = augment_used(data, TrainParams(**PHOTOS), tmp_path)
    assert (augment.crop, augment.flip) == ("pad", 0.5)
    assert read_info(tmp_path / "model").preprocessing.fit == "stretch"


def test_mirrored_objects_are_not_flipped(tmp_path):
    source = signs.as_boxes(tmp_path / "signs", 72, (96, 64), (30, 50))
    data = scenes.cached_boxes(source, tmp_path / "cache")
    augment = augment_used(data, train_params("detection"), tmp_path)
    assert (augment.flip, augment.mosaic) == (0, 0.75)


def test_a_left_and_a_right_lane_are_not_flipped(tmp_path):
    data = outlined.cached("segmentation", signs.lanes(tmp_path / "roads"), tmp_path, size=(64, 96))
    assert augment_used(data, train_params("segmentation"), tmp_path).flip == 0


@pytest.mark.slow
def test_clips_that_differ_in_hue_keep_it(tmp_path):
    for number in range(60):
        frames = np.array([picture(number, (64, 64), tint=0)] * 4)
        frames[:, 12:52, 12:52] = (230, 90 + 30 * (number % 2), 20)
        write(
            tmp_path / "data" / ("ripe", "unripe")[number % 2] / f"{number}.mp4",
            clips.video(frames),
        )
    data = clips.cached_clips(tmp_path / "data", tmp_path / "cache")
    params = train_params("video", "tsm", augment={"jitter": {"hue": 0.1}})
    assert augment_used(data, params, tmp_path).jitter.hue == 0


def test_flowers_keep_their_flips_and_crops(flowers, tmp_path):
    data = cached(flowers / "val", tmp_path, size=96, resize=106)
    part, params = model_part("classification"), TrainParams(**PHOTOS)
    tested = part.augmentation(part.start(params, data)[0], params, data)
    assert (tested.kept, tested.dropped) == (["flip", "crop"], {})


def test_an_augmentation_that_is_set_at_init_is_used_as_set(tmp_path):
    source = signs.as_classes(tmp_path / "signs", 12)
    run("paddleline", "init", tmp_path / "work", "--data", source, "--set=train.augment.flip=0.3")
    augment = read_document(tmp_path / "work/params.yaml")["train"]["augment"]
    assert augment["tested"] == ["jitter", "crop"]


@pytest.mark.slow
@pytest.mark.parametrize("write_signs", [signs.as_classes, signs.as_boxes])
def test_mirrored_signs_are_learned_with_no_settings(tmp_path, write_signs):
    run("paddleline", "init", tmp_path / "work", "--data", write_signs(tmp_path / "signs"))
    ran(tmp_path / "work", "snakemake")
    results, verdict = tmp_path / "work/results", summary(tmp_path / "work")
    test = json.loads((results / f"evaluate/{verdict['recommended']}.json").read_text())["test"]
    assert test.get("top1", test.get("box_map50")) >= 0.95
    assert "flip is off" in (results / "report/verdict.txt").read_text()
