"""Labels as tools really export them are read right, or refused with the cause."""

import json
import os
import tarfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from outlined import audited
from PIL import Image
from samples import encoded, run, write, write_images

from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.vision.images.patches import from_rle

PARTS = {"bolt": 8, "nut": 8, "washer": 8}
TICKETS = ["billing", "delivery", "returns"]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    archive = Path(os.environ.get("PADDLELINE_TEST_DATA", "none"), "data/exports.tar.gz")
    if not archive.exists():
        pytest.skip("PADDLELINE_TEST_DATA does not name a folder with data/exports.tar.gz")
    folder = tmp_path_factory.mktemp("exports")
    with tarfile.open(archive) as file:
        file.extractall(folder, filter="data")
    return folder / "exports"


def read(path, task, **settings):
    assert recognised_task(path, None, settings) == task
    audit = audited(task, path, **settings)
    assert not audit.blockers
    return audit


@pytest.mark.parametrize("name", ["doccano_emoji", "studio_spans_in_csv"])
def test_spans_are_whole_names(exports, name):
    listing = read(exports / name, "tagging").listing
    found = Counter(
        (listing.texts[entry.file][start:end], kind)
        for entry in listing.entries
        for start, end, kind in listing.spans_of(entry)
    )
    people = {(own, "PER"): 20 for own in ("Mira Holt", "Anton Reyes", "Lena Brandt")}
    assert found == people | {(own, "LOC"): 15 for own in ("Oslo", "Lima", "Accra", "Perth")}


def test_doccanos_hash_parts_the_labels(exports):
    audit = read(exports / "doccano_hash_labels", "text")
    assert (audit.classes, audit.manifest().task) == (TICKETS, "text_multi_label")
    assert [own.entry.labels for own in audit.usable[:2]] == [tuple(TICKETS[:2]), ("delivery",)]


def test_spacys_cats_are_classes(exports):
    audit = read(exports / "spacy_cats", "text")
    assert [own.entry.labels for own in audit.usable] == [(name,) for name in TICKETS] * 20
    assert audit.manifest().task == "text"


@pytest.mark.parametrize("score", [float("nan"), None, "n/a"])
def test_cats_without_a_score_are_no_class(tmp_path, score):
    rows = [
        {"text": f"about order {n}", "cats": {own: int(own == name) for own in TICKETS}}
        for n, name in enumerate(TICKETS * 10)
    ]
    rows[6]["cats"]["billing"] = score
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(UserError, match=r"train.jsonl:7: cats .* a number for each class"):
        audited("text", tmp_path)


@pytest.mark.parametrize(
    "name", ["cvat_half_masks_as_crowds", "cvat_masks_as_crowds", "studio_brush"]
)
def test_every_painted_mask_is_an_object(exports, name):
    audit = read(exports / name, "instances")
    assert audit.counts() == PARTS
    (file,) = (own for own in audit.boxes if own.endswith("p1.jpg"))
    assert audit.boxes[file][0][:2] == ("nut", (13, 21, 53, 51))
    assert from_rle(audit.masks[file][0]).area == 40 * 30


def test_the_toolkits_class_folders_hold_boxes(exports):
    audit = read(exports / "open_images_toolkit", "detection")
    assert audit.counts().total() == 24
    assert audit.boxes["train/Hex bolt/p0.jpg"][0][:2] == ("Hex bolt", (10, 20, 50, 50))


def test_lists_of_frame_folders_give_clips(exports):
    audit = read(exports / "raw_frame_lists", "video")
    assert {own.entry.file: (own.entry.labels, own.entry.split) for own in audit.usable} == {
        f"rawframes/vid{n}": ((str(n % 3),), "train" if n < 18 else "val") for n in range(24)
    }


def test_real_crowds_stay_crowds_and_are_counted(tmp_path):
    write_images(tmp_path, [f"{n}.jpg" for n in range(12)])
    box = {"category_id": 1, "bbox": [4, 4, 20, 20]}
    crowd = {"iscrowd": 1, "segmentation": {"size": [32, 40], "counts": [0, 1280]}}
    document = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(12)],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [box | {"image_id": n} | (crowd if n < 2 else {}) for n in range(12)],
    }
    write(tmp_path / "instances_all.json", json.dumps(document))
    write(
        tmp_path / "person_keypoints_all.json",
        json.dumps(document | {"annotations": [box | {"image_id": 0}]}),
    )
    summary = list(read(tmp_path, "detection").summary())
    assert {"10 boxes: person 10", "Neither learned nor scored: 2 marked as crowd"} <= set(summary)


def each_image(suffix, form):
    return {f"labels/{n}{suffix}": form.replace("NAME", f"{n}.jpg") for n in range(12)}


OTHER_BOXES = {
    "kitti": each_image(
        ".txt",
        "face 0.00 0 -1.5 4 6 24 30 1.6 1.7 3.6 -0.6 1.7 46.7 -1.5\n"
        "DontCare -1 -1 -10 1 1 9 9 -1 -1 -1 -1000 -1000 -1000 -10\n",
    ),
    "dota": each_image(".txt", "imagesource:GoogleEarth\ngsd:0.1\n14 6 24 18 14 30 4 18 face 0\n"),
    "jingling": each_image(
        ".json",
        json.dumps(
            {
                "path": "D:\\NAME",
                "time_labeled": 1,
                "outputs": {
                    "object": [
                        {"name": "face", "bndbox": {"xmin": 4, "ymin": 6, "xmax": 24, "ymax": 30}}
                    ]
                },
            }
        ),
    ),
    "wider": {"gt.txt": "".join(f"{n}.jpg\n1\n4 6 20 24 0 0 0 0 0 0 \n" for n in range(12))},
    "open images": {
        "class-descriptions-boxable.csv": "/m/01,face\n/m/02,cat\n",
        "boxes.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\n"
        + "".join(f"{n},/m/01,.1,.6,.1875,.9375\n" for n in range(12)),
    },
}


@pytest.mark.parametrize("form", OTHER_BOXES)
def test_public_sets_boxes_are_read(tmp_path, form):
    write_images(tmp_path, [f"images/{n}.jpg" for n in range(12)])
    for name, content in OTHER_BOXES[form].items():
        write(tmp_path / name, content)
    boxes = read(tmp_path, "detection").boxes
    assert [[box[:2] for box in own] for own in boxes.values()] == [[("face", (4, 6, 24, 30))]] * 12


def test_a_list_of_classes_says_that_masks_do_not_number_objects(tmp_path):
    for n in range(12):
        write_images(tmp_path, [f"a{n}.jpg"])
        ids = np.tile((np.arange(40) // 8).clip(0, 1 + n % 4).astype(np.uint8), (32, 1))
        write(tmp_path / f"label/a{n}.png", encoded(Image.fromarray(ids), "PNG"))
    assert recognised_task(tmp_path, None) == "instances"
    write(
        tmp_path / "label/autosave_label.txt", "".join(f"{n} c{n} {n} 9 9 \n" for n in range(1, 5))
    )
    assert read(tmp_path, "segmentation").classes == ["background", "c1", "c2", "c3", "c4"]


def test_clips_take_the_first_fold_of_paddlevideos_lists(tmp_path):
    clips = [f"{name}/v_{name}_g{n}" for name in ("run", "swim") for n in range(6)]
    write_images(
        tmp_path, [f"rawframes/{clip}/img_{n:05}.jpg" for clip in clips for n in range(1, 6)]
    )
    for fold in (1, 2):
        for split in ("train", "val"):
            own = [clip for n, clip in enumerate(clips) if (n % 3 == fold) == (split == "val")]
            lines = (f"/data/rawframes/{clip} 5 {int('swim' in clip)}\n" for clip in own)
            write(tmp_path / f"ucf_{split}_split_{fold}_rawframes.txt", "".join(lines))
    audit = read(tmp_path, "video")
    held_out = [own.entry.file for own in audit.usable if own.entry.split == "val"]
    assert held_out == [f"rawframes/{clip}" for clip in clips[1::3]]
    assert audit.counts() == {"run": 6, "swim": 6}


@pytest.mark.parametrize(
    ("files", "task", "message"),
    [
        ({"a.csv": "text,label\n"}, "text", "a.csv has a header, but no rows"),
        ({"a.conll": ""}, "tagging", "a.conll has no words: it is empty"),
        (
            {"a.txt": "Some words.\n", "b.txt": "More words here.\n"},
            "text",
            "both a text and a label",
        ),
        ({"nlu.yml": "nlu:\n- intent: greet\n"}, "text", "nlu.yml cannot be read"),
        (
            {"a.jsonl": '{"tokens": ["a", "b"], "ner_tags": [0, 1]}\n' * 2},
            "tagging",
            "--class-names",
        ),
        ({"a.wav": b"RIFF\0\0\0\0", "b.wav": b"RIFF\0\0\0\0"}, None, "Its files: 2 .wav"),
    ],
    ids=range(6),
)
def test_a_refusal_is_in_the_words_of_what_the_files_seem_to_be(tmp_path, files, task, message):
    paths = [write(tmp_path / name, content) for name, content in files.items()]
    for path in {tmp_path, paths[0] if len(paths) == 1 else tmp_path}:
        document = json.loads(run("paddleline", "check", path, "--json", status=1).stdout)
        assert document["task"] == task
        assert message in document["problems"][0]["message"]


def test_the_option_that_a_refusal_names_settles_it(tmp_path):
    write_images(tmp_path, [f"photos/{n}.jpg" for n in range(9)])
    file = write(
        tmp_path / "names.csv", "who,kind\n" + "".join(f"Ann{n},{'ab'[n % 2]}\n" for n in range(30))
    )
    assert "--text-column" in run("paddleline", "check", file, status=1).stderr
    assert "30 usable texts" in run("paddleline", "check", file, "--text-column", "who").stdout


def test_a_phrase_for_each_sample_is_not_taken_for_its_class(tmp_path):
    write_images(tmp_path, [f"{n}.jpg" for n in range(24)])
    rows = (
        f"{n}.jpg,{verb} cup {n},{verb} something\n" for n, verb in enumerate(["hold", "push"] * 12)
    )
    write(tmp_path / "labels.csv", "file,label,template\n" + "".join(rows))
    with pytest.raises(UserError, match="label, template"):
        audited("classification", tmp_path)


def test_a_dash_is_no_class(tmp_path):
    rows = (f"words of {n},{'-' if n == 7 else 'ab'[n % 2]}\n" for n in range(40))
    assert read(
        write(tmp_path / "a/a.csv", "text,label\n" + "".join(rows)).parent, "text"
    ).classes == ["a", "b"]


def test_a_table_within_one_split_outweighs_the_folders(tmp_path):
    labels = {f"{n}.jpg": {"label": "ab"[n % 2], "split": "train"} for n in range(12)}
    write_images(tmp_path, [*(f"train_sample_videos/{n}" for n in labels), "test_videos/x.jpg"])
    write(tmp_path / "train_sample_videos/metadata.json", json.dumps(labels))
    assert read(tmp_path, "classification").counts() == {"a": 6, "b": 6}


def test_folders_of_patients_with_masks_are_no_classes(tmp_path):
    mask = encoded(Image.fromarray(np.tri(32, 40, dtype=np.uint8) * 255), "PNG")
    for name in (f"TCGA_CS_494{n % 3}_19960909/slice_{n}" for n in range(12)):
        write(write_images(tmp_path, [f"{name}.jpg"]) / f"{name}_mask.png", mask)
    assert read(tmp_path, "segmentation").classes == ["background", "foreground"]


def test_a_second_kind_of_masks_is_asked_about(tmp_path):
    mask = encoded(Image.fromarray(np.tri(32, 40, dtype=np.uint8) * 255), "PNG")
    for n in range(12):
        write(write_images(tmp_path, [f"images/{n}.jpg"]) / f"mask/{n}_mask.png", mask)
        write(tmp_path / f"1st_manual/{n}_manual1.png", mask)
    with pytest.raises(UserError, match="look like masks"):
        audited("segmentation", tmp_path)


def test_a_class_for_each_sample_cannot_be_trained_on(tmp_path):
    write_images(tmp_path, [f"{n}.jpg" for n in range(24)])
    write(tmp_path / "train.csv", "file,serial\n" + "".join(f"{n}.jpg,s{n}\n" for n in range(24)))
    assert "a class of its own" in audited("classification", tmp_path).blockers[0]


def test_a_readme_is_no_list_of_classes(tmp_path):
    write(
        tmp_path / "train.csv",
        "text,label\n" + "".join(f"words of {n},{n % 2}\n" for n in range(30)),
    )
    write(tmp_path / "about.txt", "Sentences from reviews.\nSee the paper.\n")
    assert read(tmp_path, "text").classes == ["0", "1"]
