"""Boxes as tools export them."""

import json
import shutil
from pathlib import PurePosixPath

import numpy as np
import pytest
import scenes
from PIL import ExifTags, Image
from samples import encoded, problems, run, write
from scenes import NAMES, WRITERS, Scene, audited, coco_document, save_images, voc_text

from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.vision.images.boxes import Kind
from paddleline.vision.images.decode import decode

MADE = scenes.scenes()
EXPECTED = {
    scene.file: (
        scene.split,
        scene.image.size[::-1],
        sorted((n, box, 0) for n, box in scene.objects),
    )
    for scene in MADE
}


def contents(audit):
    manifest = audit.manifest()
    return {
        PurePosixPath(file).name: (
            split,
            target["shape"],
            [(manifest.classes[id_], box, kind) for id_, box, kind in target["objects"]],
        )
        for file, _, split, target in manifest.samples
    }


def boxes_of(audit, stem):
    (boxes,) = (own for file, own in audit.boxes.items() if PurePosixPath(file).stem == stem)
    return [(box.name, box.corners, box.kind) for box in boxes]


def kinds(audit):
    return sorted({problem.kind for problem in audit.problems} - {"tiny_class", "too_small"})


def with_objects(*objects):
    """The usual set, with these in its first image, which is 96 wide and 64 high."""
    return [MADE[0]._replace(objects=list(objects)), *MADE[1:]]


@pytest.mark.parametrize("form", WRITERS)
def test_one_set_in_every_format_gives_one_manifest(tmp_path, form):
    folder = WRITERS[form](tmp_path / "training_data")
    assert recognised_task(folder, None) == "detection"
    audit = audited(folder)
    assert audit.classes == NAMES
    assert contents(audit) == EXPECTED
    assert kinds(audit) == []


@pytest.mark.parametrize("form", ["coco", "voc", "yolo"])
def test_an_archive_reads_as_its_folder(tmp_path, form):
    WRITERS[form](tmp_path / "test data")
    archive = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "test data")
    assert contents(audited(tmp_path / archive)) == EXPECTED


def test_a_label_file_may_be_named_in_place_of_the_folder(tmp_path):
    assert contents(audited(scenes.yolo(tmp_path / "a") / "data.yaml")) == EXPECTED
    file = scenes.coco(tmp_path / "b") / "annotations/instances_train2017.json"
    assert len(audited(file, root=tmp_path / "b").usable) == 16
    with pytest.raises(UserError, match=r"No label has its image.*--root"):
        audited(file)


@pytest.mark.parametrize("form", ["roboflow_yolo", "roboflow_coco", "roboflow_csv", "coco", "yolo"])
def test_images_of_one_name_in_several_splits_keep_their_own_boxes(tmp_path, form):
    made = [
        s._replace(stem=str(n)) for own in scenes.by_split(MADE).values() for n, s in enumerate(own)
    ]
    audit = audited(WRITERS[form](tmp_path, made))
    found = [
        (image.entry.split, [b[:2] for b in audit.boxes[image.entry.file]])
        for image in audit.usable
    ]
    assert sorted(found) == sorted((scene.split, sorted(scene.objects)) for scene in made)


def test_a_label_file_whose_image_is_gone_does_not_take_another_splits(tmp_path):
    scenes.roboflow_yolo(tmp_path)
    write(tmp_path / "val/labels/photo 0.txt", "1 0.5 0.5 0.9 0.9")
    audit = audited(tmp_path)
    assert problems(audit, "no_image") == [("no_image", "val/labels/photo 0.txt", None)]
    assert contents(audit) == EXPECTED


def test_crowds_and_difficult_objects_are_kept_but_not_counted(tmp_path):
    document = coco_document(MADE)
    document["annotations"][0]["iscrowd"] = 1
    save_images(tmp_path / "coco", MADE)
    write(tmp_path / "coco/all.json", json.dumps(document))
    audit = audited(tmp_path / "coco")
    assert sorted(kind for *_, kind in boxes_of(audit, "photo 0")) == [Kind.PLAIN, Kind.CROWD]
    assert (audit.counts().total(), audit.as_json()["ignored_boxes"]) == (41, 1)

    scenes.voc(tmp_path / "voc")
    write(
        tmp_path / "voc/Annotations/photo 0.xml",
        voc_text(MADE[0], extra="<difficult>1</difficult>"),
    )
    assert {kind for *_, kind in boxes_of(audited(tmp_path / "voc"), "photo 0")} == {Kind.DIFFICULT}


def test_faulty_boxes_are_mended_or_dropped_and_each_is_reported(tmp_path):
    made = with_objects(
        ("red", (5, 5, 5, 30)),
        ("red", (100, 70, 120, 90)),
        ("red", (80, 40, 110, 60)),
        ("red", (40, 30, 20, 10)),
        ("Red", (1, 2, 11, 12)),
        ("red", (1, 2, 11, 12)),
        ("red", (50, 50, 51, 65)),
    )
    audit = audited(scenes.voc(tmp_path, made))
    kept = [(1, 2, 11, 12), (20, 10, 40, 30), (50, 50, 51, 64), (80, 40, 96, 60)]
    assert boxes_of(audit, "photo 0") == [("red", box, 0) for box in kept]
    found = sorted(kind for kind, file, _ in problems(audit) if file.endswith("photo 0.jpg"))
    assert found == [
        *("duplicate_box", "no_area", "outside_image", "outside_image"),
        *("spelling", "swapped_corners", "too_small"),
    ]


@pytest.mark.parametrize(
    ("text", "kind", "line"),
    [
        ("0 0.5 0.5 0.2 0.2\n1 40 30 20 10", "pixels_for_shares", 2),
        ("0 0.5 0.5 0.2", "unreadable_labels", 1),
        ("red 0.5 0.5 0.2 0.2", "unreadable_labels", 1),
        ("0 0.5 nan 0.2 0.2", "unreadable_labels", 1),
    ],
)
def test_an_image_with_unreadable_labels_is_left_out_and_not_taken_for_background(
    tmp_path, text, kind, line
):
    write(scenes.yolo(tmp_path) / "labels/train/photo 0.txt", text)
    audit = audited(tmp_path)
    assert problems(audit, kind) == [(kind, "labels/train/photo 0.txt", line)]
    assert contents(audit).keys() == EXPECTED.keys() - {"photo 0.jpg"}


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", ","),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("\n", " 0.93\n\n"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
    ],
)
def test_yolo_files_read_alike_however_they_were_saved(tmp_path, spell):
    for file in scenes.yolo(tmp_path).glob("labels/*/*.txt"):
        write(file, spell(file.read_text()))
    assert contents(audited(tmp_path)) == EXPECTED


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("drawn_on", ["upright", "stored"])
def test_boxes_follow_the_photos_exif_rotation(tmp_path, orientation, drawn_on):
    if drawn_on == "stored" and orientation in (2, 3, 4):
        pytest.skip("A size cannot show that a tool ignored these.")
    stored = Image.new("RGB", (96, 64))
    stored.paste("white", (8, 16, 40, 32))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encoded(stored, exif=exif, quality=100)
    upright = Image.fromarray(decode(data)).convert("L").point(lambda value: 255 * (value > 128))
    seen = upright if drawn_on == "upright" else stored
    write(scenes.voc(tmp_path) / "JPEGImages/turned.jpg", data)
    write(
        tmp_path / "Annotations/turned.xml",
        voc_text(Scene("", "", seen, [("red", seen.getbbox())])),
    )
    assert boxes_of(audited(tmp_path), "turned") == [("red", upright.getbbox(), 0)]


@pytest.mark.parametrize(
    ("stated", "box", "outcome"),
    [
        ((192, 128), (20, 20, 100, 120), (10, 10, 50, 60)),
        ((500, 500), (20, 20, 60, 60), (20, 20, 60, 60)),
        ((500, 500), (20, 20, 300, 60), None),
    ],
)
def test_a_stated_size_that_disagrees_is_reported(tmp_path, stated, box, outcome):
    text = voc_text(MADE[0]._replace(objects=[("red", box)]), stated)
    write(scenes.voc(tmp_path) / "Annotations/photo 0.xml", text)
    audit = audited(tmp_path)
    assert problems(audit, "size_mismatch") == [("size_mismatch", "JPEGImages/photo 0.jpg", None)]
    found = audit.boxes.get("JPEGImages/photo 0.jpg")
    assert (found and found[0].corners) == outcome


def test_turned_shapes_get_the_box_around_them(tmp_path):
    tasks = json.loads((scenes.label_studio(tmp_path) / "project-4-at-2026.json").read_text())
    value = {
        "x": 50,
        "y": 25,
        "width": 25,
        "height": 25,
        "rotation": 90,
        "rectanglelabels": ["red"],
    }
    tasks[0]["annotations"][0]["result"][1:] = []
    tasks[0]["annotations"][0]["result"][0]["value"] = value
    write(tmp_path / "project-4-at-2026.json", json.dumps(tasks))
    assert boxes_of(audited(tmp_path), "photo 0") == [("red", (32, 16, 48, 40), 0)]


def test_a_folder_that_is_mostly_without_labels_is_not_background(tmp_path):
    scenes.roboflow_voc(tmp_path)
    for file in sorted(tmp_path.glob("train/*.xml"))[4:]:
        file.unlink()
    assert len(problems(audited(tmp_path), "unlabelled")) == 12
    assert len(audited(tmp_path, unlisted="background").usable) == 24


def test_tables_made_from_voc_files_bring_their_splits(tmp_path):
    """As in TensorFlow's tutorials, with a table of all beside one for each split."""
    save_images(tmp_path, MADE, "images/{file}")
    labelled = [scene for scene in MADE if scene.objects]
    for scene in labelled:
        write(tmp_path / f"annotations/{scene.stem}.xml", voc_text(scene))
    for name, own in (scenes.by_split(labelled) | {"all": labelled}).items():
        rows = ([scene.file, label, *box] for scene, label, box in scenes.each_box(own))
        table = scenes.table_text("filename class xmin ymin xmax ymax", rows)
        write(tmp_path / f"data/{name}_labels.csv", table)
    found = contents(audited(tmp_path))
    assert all(found[scene.file] == EXPECTED[scene.file] for scene in labelled)


def _wrong_category(folder):
    document = coco_document(MADE)
    document["annotations"][0]["category_id"] = 0
    write(scenes.coco(folder) / "annotations/instances_val2017.json", json.dumps(document))


def _two_formats(folder):
    write(scenes.voc(folder) / "all.json", json.dumps(coco_document(MADE[:5])))


def _corners_or_centres(folder):
    save_images(folder, MADE)
    write(
        folder / "a.csv",
        "image,class,x,y,w,h\n" + "".join(f"{s.file},red,.4,.4,.2,.2\n" for s in MADE),
    )


def _two_versions(folder):
    write(scenes.coco(folder) / "old.json", json.dumps(coco_document(with_objects())))


@pytest.mark.parametrize(
    ("build", "cause", "remedy"),
    [
        (_wrong_category, "category_id 0, which is not among", None),
        (
            lambda f: write(scenes.yolo(f) / "labels/val/photo 8.txt", "2 .5 .5 .1 .1"),
            "txt:1: .*start at 1",
            None,
        ),
        (
            lambda f: write(scenes.cvat(f) / "annotations.xml", "<annotations>\n<image"),
            "xml:2: not valid",
            None,
        ),
        (_two_formats, "formats that differ", {"layout": "voc"}),
        (_corners_or_centres, "corner or its centre", {"box_format": "cxcywh"}),
        (_two_versions, "different boxes", {"label_file": "annotations/instances_*.json"}),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cause(tmp_path, build, cause, remedy):
    build(tmp_path)
    assert recognised_task(tmp_path, None) == "detection"
    with pytest.raises(UserError, match=cause):
        audited(tmp_path)
    if remedy:
        assert len(audited(tmp_path, **remedy).usable) == 24


def test_class_folders_whose_boxes_agree_stay_a_classifiers_data(tmp_path):
    for number, scene in enumerate(MADE):
        name = NAMES[number % 2]
        write(tmp_path / name / scene.file, encoded(scene.image))
        write(
            tmp_path / name / f"{scene.stem}.xml",
            voc_text(scene._replace(objects=[(name, (1, 1, 30, 30))])),
        )
    assert recognised_task(tmp_path, None) == "classification"
    report = json.loads(run("paddleline", "check", tmp_path, "--task=detection", "--json").stdout)
    assert report["counts"] == {"blue chip": 12, "red": 12}


def test_check_counts_boxes_and_draws_them(tmp_path):
    data, sheet = scenes.yolo(tmp_path / "data"), tmp_path / "sheet.jpg"
    report = json.loads(run("paddleline", "check", data, "--json", "--out", sheet).stdout)
    assert (report["task"], report["layout"]) == ("detection", "yolo")
    assert (sum(report["counts"].values()), report["background_images"]) == (42, 3)
    outline = np.abs(np.asarray(Image.open(sheet), int) - (255, 198, 51)).max(2) < 25
    assert outline.sum() > 2000
