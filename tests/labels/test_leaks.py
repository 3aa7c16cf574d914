"""What must stay in one split does, and only real copies are called leaks."""

import json
from collections import defaultdict

import clips
import numpy as np
import pytest
import scenes
import sentences
from PIL import Image, ImageDraw
from samples import audit, encoded, picture, problems, write, write_images

from paddleline.errors import UserError


def splits_by(result, owner):
    found = defaultdict(set)
    for sample in result.usable:
        found[owner(sample.entry)].add(sample.entry.split)
    return found


def assert_apart(splits):
    assert all(len(own) == 1 for own in splits.values()), splits
    assert set().union(*splits.values()) == {"train", "val", "test"}


def image_table(folder, heading, cells, count=120):
    write_images(folder, [f"{number}.jpg" for number in range(count)])
    rows = [f"{n}.jpg,{'ab'[n // 6 % 2]},{cells(n)}" for n in range(count)]
    return write(folder / "labels.csv", "\n".join([f"image,label,{heading}", *rows]))


def owner_of_image(entry):
    return int(entry.file.partition(".")[0]) // 6


@pytest.mark.parametrize("heading", ["patient_id", "Patient", "subjectID", "wafer_id"])
def test_a_column_of_identities_groups_the_images(tmp_path, heading):
    result = audit(image_table(tmp_path, heading, lambda n: f"P{n // 6}"))
    assert_apart(splits_by(result, owner_of_image))
    assert f"groups in {heading}" in " ".join(result.reading)


def test_of_nested_identities_the_wider_counts(tmp_path):
    result = audit(image_table(tmp_path, "lesion_id,patient_id", lambda n: f"{n // 2},{n // 6}"))
    assert_apart(splits_by(result, owner_of_image))


def test_identities_that_cross_are_asked_about_and_the_answer_works(tmp_path):
    table = image_table(tmp_path, "user_id,session_id", lambda n: f"{n // 6},{n % 7}")
    with pytest.raises(UserError, match=r"user_id, session_id.*--group-column"):
        audit(table)
    assert_apart(splits_by(audit(table, reading={"group_column": "user_id"}), owner_of_image))
    assert not any(s.entry.group for s in audit(table, reading={"group_column": "none"}).usable)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("annotator_id", lambda n: n % 9), ("age", lambda n: n // 6), ("row_id", lambda n: n)],
)
def test_other_columns_group_nothing(tmp_path, heading, cells):
    assert not any(s.entry.group for s in audit(image_table(tmp_path, heading, cells)).usable)


def test_a_patient_in_two_given_splits_is_a_leak(tmp_path):
    def cells(n):
        return f"{n // 6},{'test' if n == 0 or n >= 90 else 'train'}"

    result = audit(image_table(tmp_path, "patient_id,split", cells), val_share=0.01, seed=1)
    assert [file for _, file, _ in problems(result, "leak")] == ["0.jpg"]


def test_identities_group_boxes(tmp_path):
    made = [scene._replace(split="all") for scene in scenes.scenes(120) if scene.objects]
    scenes.save_images(tmp_path, made, "{file}")
    rows = [
        [scene.file, name, *box, int(scene.stem[6:]) // 6]
        for scene in made
        for name, box in scene.objects
    ]
    heading = "image class xmin ymin xmax ymax patient_id"
    write(tmp_path / "boxes.csv", scenes.table_text(heading, rows))
    assert_apart(splits_by(scenes.audited(tmp_path), lambda entry: int(entry.file[6:-4]) // 6))


@pytest.mark.parametrize("task", ["text", "tagging"])
def test_identities_group_texts(tmp_path, task):
    rows = sentences.topical(200) if task == "text" else sentences.tagged(200)
    records = (
        {"text": f"{text} {n}", "label": label, "author_id": n // 5}
        for n, (text, label) in enumerate(rows)
    )
    result = sentences.audited(task, write(tmp_path / "a.jsonl", sentences.json_lines(records)))
    assert_apart(splits_by(result, lambda entry: (entry.line - 1) // 5))


def board(place, noise):
    image = picture("board", (480, 360))
    x, y = 20 + 22 * (place % 20), 30 + 60 * (place // 20)
    ImageDraw.Draw(image).rectangle((x, y, x + 9, y + 9), "white")
    grain = np.random.default_rng(noise).normal(0, 3, (360, 480, 3))
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))


def test_a_fixed_cameras_photos_are_no_copies_but_a_copy_among_them_is(tmp_path):
    for place in range(80):
        split = "test" if place % 4 == 0 else "train"
        write(tmp_path / split / "ab"[place // 40] / f"{place}.jpg", encoded(board(place, place)))
    write(tmp_path / "test/a/copy.jpg", encoded(board(1, 1).resize((300, 225)), quality=60))
    result = audit(tmp_path)
    found = [
        p for p in result.problems if p.kind in ("leak", "near_duplicate", "conflicting_labels")
    ]
    assert {frozenset((p.file, p.other)) for p in found} == {
        frozenset(("test/a/copy.jpg", "train/a/1.jpg"))
    }
    assert 4 <= result.as_json()["splits"]["val"] <= 16


def footage(seed, start, pans):
    """A stretch of a long take, in which a square moves and the camera may too."""
    wide = np.asarray(picture(("place", seed), (400, 96)))
    tint = np.random.default_rng(seed).uniform(0.4, 1.6, 3)
    frames = []
    for time in range(start, start + 6):
        frame = (wide[:, 2 * time * pans :][:, :128] * tint).clip(0, 255).astype(np.uint8)
        frame[40:56, 3 * time % 110 :][:, :16] = 255
        frames.append(frame)
    return clips.video(frames)


@pytest.mark.parametrize("pans", [False, True])
def test_clips_of_one_video_stay_in_one_split_though_they_share_no_frame(tmp_path, pans):
    for seed in range(14):
        for part in range(4):
            write(tmp_path / "ab"[seed % 2] / f"{seed}-{part}.mp4", footage(seed, 9 * part, pans))
    result = clips.audited(tmp_path)
    assert_apart(splits_by(result, lambda entry: entry.file.partition("-")[0]))
    assert json.dumps(result.as_json()).count("same_scene") == 0


def test_a_scene_in_two_given_splits_is_reported(tmp_path):
    for seed in range(8):
        write(tmp_path / "train" / "ab"[seed % 2] / f"{seed}.mp4", footage(seed, 0, False))
    write(tmp_path / "val/a/later.mp4", footage(0, 20, False))
    write(tmp_path / "val/b/other.mp4", footage(9, 20, False))
    found = problems(clips.audited(tmp_path), "same_scene")
    assert [file for _, file, _ in found] == ["val/a/later.mp4"]
