"""Masks as people keep them."""

import json
import shutil
from pathlib import PurePosixPath

import numpy as np
import outlined
import pytest
from outlined import CLASSES, MASK_WRITERS, OUTLINE_WRITERS, png, save_masks
from PIL import ExifTags, Image, ImageFilter
from samples import encoded, picture, problems, run, write
from scenes import save_images

from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.tasks.segmentation.recipes import suited_framing
from paddleline.vision.images.decode import decode
from paddleline.vision.images.masks import IGNORE

MADE = outlined.made()
EXPECTED = {scene.file: (scene.split, scene.ids.tolist()) for scene in MADE}
FIRST = "train/images/photo 0.jpg"


def audited(path, root=None, **settings):
    return outlined.audited("segmentation", path, root, **settings)


def contents(audit):
    entries = (image.entry for image in audit.usable)
    return {
        PurePosixPath(e.file).name: (e.split, audit.class_ids(e.file).tolist()) for e in entries
    }


def with_masks(folder, data, legend=None):
    save_images(folder, MADE, "{split}/images/{file}")
    save_masks(folder, MADE, data)
    if legend:
        write(folder / "classes.txt", "\n".join(legend))
    return folder


def with_void(value):
    def data(ids):
        ids[:3] = value
        return png(ids)

    return data


@pytest.mark.parametrize("form", MASK_WRITERS | OUTLINE_WRITERS)
def test_one_set_in_every_form_gives_the_same_masks(tmp_path, form):
    folder = (MASK_WRITERS | OUTLINE_WRITERS)[form](tmp_path / "segmentation data")
    assert recognised_task(folder, None) == (
        "segmentation" if form in MASK_WRITERS else "instances"
    )
    audit = audited(folder)
    assert audit.classes == CLASSES
    assert contents(audit) == EXPECTED
    assert problems(audit) == []


def test_masks_may_be_in_an_archive_or_in_a_folder_of_their_own(tmp_path):
    archive = shutil.make_archive(tmp_path / "a", "zip", outlined.voc(tmp_path / "voc"))
    assert contents(audited(tmp_path / archive)) == EXPECTED
    save_images(tmp_path / "photos", MADE)
    save_masks(tmp_path / "drawn", MADE, png, "{stem}.png")
    audit = audited(tmp_path / "drawn", tmp_path / "photos", classes=CLASSES)
    assert (audit.classes, contents(audit)) == (CLASSES, EXPECTED)


def test_cityscapes_gives_its_19_classes(tmp_path):
    for scene in MADE:
        name = f"{scene.split}/ulm/ulm_{scene.stem}"
        write(tmp_path / f"leftImg8bit/{name}_leftImg8bit.png", encoded(scene.image, "PNG"))
        ids = np.array([7, 26, 4], np.uint8)[scene.ids]
        for form, values in (
            ("labelIds", ids),
            ("instanceIds", ids * np.uint16(1000)),
            ("color", ids),
        ):
            write(tmp_path / f"gtFine/{name}_gtFine_{form}.png", png(values))
    assert recognised_task(tmp_path, None) == "segmentation"
    audit = audited(tmp_path)
    assert (len(audit.classes), audit.classes[13]) == (19, "car")
    ids = audit.class_ids("leftImg8bit/train/ulm/ulm_photo 0_leftImg8bit.png")
    assert (ids == np.array([0, 13, IGNORE])[MADE[0].ids]).all()


def black_on_clear(ids):
    return png(np.dstack([0 * ids] * 3 + [255 * (ids > 0).astype(np.uint8)]))


def white(ids):
    return Image.fromarray(255 * (ids > 0).astype(np.uint8))


@pytest.mark.parametrize(
    "data",
    [
        lambda ids: encoded(white(ids), "PNG"),
        lambda ids: encoded(white(ids).convert("1"), "PNG"),
        lambda ids: encoded(white(ids).convert("RGB").quantize(2), "GIF"),
        lambda ids: encoded(white(ids), "JPEG", quality=70),
        black_on_clear,
    ],
)
def test_a_black_and_white_mask_is_two_classes_however_it_was_saved(tmp_path, data):
    audit = audited(with_masks(tmp_path, data, ["defect"]))
    assert audit.classes == ["background", "defect"]
    assert (audit.class_ids(FIRST) == (MADE[0].ids > 0)).all()


@pytest.mark.parametrize(
    ("value", "legend", "why"),
    [
        (255, None, "as is usual for 255"),
        (3, CLASSES, "one past the 3 classes of classes.txt"),
        (3, [*CLASSES, "Void"], "as it is named Void"),
    ],
)
def test_the_audit_says_what_it_ignores_and_why(tmp_path, value, legend, why):
    audit = audited(with_masks(tmp_path, with_void(value), legend))
    (line,) = (line for line in audit.reading if line.startswith(f"Ignored: {value},"))
    assert why in line
    assert len(audit.classes) == 3
    assert (audit.class_ids(FIRST)[:3] == IGNORE).all()
    assert (audit.class_ids(FIRST)[3:] == MADE[0].ids[3:]).all()


def test_the_user_can_overrule_what_is_ignored(tmp_path):
    with_masks(tmp_path, with_void(255))
    assert audited(tmp_path, ignore=None).classes == ["0", "1", "2", "255"]
    assert audited(tmp_path, ignore=[255, 1]).classes == ["0", "2"]
    write(tmp_path / "classes.txt", "\n".join(CLASSES))
    report = json.loads(run("paddleline", "check", tmp_path, "--json", "--ignore=255,Red").stdout)
    assert (report["task"], list(report["pixels"])) == ("segmentation", CLASSES[:2])


def test_smoothed_edges_go_to_the_nearer_of_two_classes_and_are_ignored_among_more(tmp_path):
    def smoothed(image):
        return encoded(image.filter(ImageFilter.GaussianBlur(0.5)), "PNG")

    audit = audited(with_masks(tmp_path / "two", lambda ids: smoothed(white(ids))))
    assert audit.classes == ["background", "foreground"]
    assert (audit.class_ids(FIRST) == (MADE[0].ids > 0)).all()
    assert len(problems(audit, "stray_values")) == 21

    folder = outlined.colours(tmp_path / "three")
    save_masks(folder, MADE, lambda ids: smoothed(Image.fromarray(outlined.OWN_COLOURS[ids])))
    ids = audited(folder).class_ids(FIRST)
    assert 0 < (ids == IGNORE).mean() < 0.15
    assert (ids == MADE[0].ids)[ids != IGNORE].all()


def test_a_crack_of_one_pixel_is_a_class_and_keeps_its_images_at_full_size(tmp_path):
    for number in range(6):
        write(tmp_path / f"images/{number}.jpg", encoded(picture(number, (1200, 900))))
        write(tmp_path / f"masks/{number}.png", png(255 * np.eye(900, 1200, number, np.uint8)))
    audit = audited(tmp_path)
    assert audit.pixels()["foreground"] == 6 * 900
    assert suited_framing(audit) == ((512, 512), 1, True, True)
    for number in range(6):
        write(tmp_path / f"masks/{number}.png", png(255 * np.tri(900, 1200, dtype=np.uint8)))
    assert suited_framing(audited(tmp_path)) == ((448, 608), 0.493, False, False)


def test_wrong_sizes_and_missing_pairs_are_reported(tmp_path):
    masks = outlined.indices(tmp_path) / "train/masks"
    write(masks / "photo 0.png", png(MADE[0].ids.repeat(2, 0).repeat(2, 1)))
    write(masks / "photo 1.png", png(MADE[1].ids[:40]))
    write(masks / "photo 2.png", b"\x89PNG")
    (masks / "photo 3.png").rename(masks / "lost.png")
    audit = audited(tmp_path, max_unusable=0.2)
    assert sorted((kind, PurePosixPath(file).stem) for kind, file, _ in problems(audit)) == [
        ("no_image", "lost"),
        ("no_mask", "photo 3"),
        ("size_mismatch", "photo 0"),
        ("size_mismatch", "photo 1"),
        ("unreadable_labels", "photo 2"),
    ]
    lost = {f"photo {number}.jpg" for number in (1, 2, 3)}
    assert contents(audit) == {file: own for file, own in EXPECTED.items() if file not in lost}
    assert not audited(tmp_path, unlisted="background").class_ids("train/images/photo 3.jpg").any()


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_mask_of_the_stored_pixels_follows_the_photos_exif_rotation(tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encoded(white(MADE[0].ids), exif=exif, quality=100)
    write(outlined.indices(tmp_path) / FIRST, data)
    assert ((audited(tmp_path).class_ids(FIRST) > 0) == (decode(data)[..., 0] > 127)).all()


@pytest.mark.parametrize(
    ("data", "legend", "cause"),
    [
        (
            lambda ids: png(ids * 5),
            ["background", "a"],
            "value 5, 10, for which classes.txt has no",
        ),
        (lambda ids: png(outlined.OWN_COLOURS[ids]), CLASSES, "classes.txt gives none"),
        (png, ["0 background", "1 a", "1 b"], r"classes\.txt:3"),
    ],
)
def test_values_that_the_names_do_not_explain_are_refused(tmp_path, data, legend, cause):
    with pytest.raises(UserError, match=cause):
        audited(with_masks(tmp_path, data, legend))


def test_ids_that_went_through_jpeg_are_refused(tmp_path):
    audit = audited(with_masks(tmp_path, lambda ids: encoded(Image.fromarray(ids))))
    assert "Export the masks as PNG" in audit.blockers[0]


def test_two_masks_of_one_image_are_refused_until_one_is_chosen(tmp_path):
    save_masks(outlined.indices(tmp_path), MADE, png, "{split}/masks/{stem}_mask.png")
    with pytest.raises(UserError, match="has two masks"):
        audited(tmp_path)
    assert contents(audited(tmp_path, label_file="*_mask.png")) == EXPECTED


@pytest.mark.parametrize(
    "legend",
    [
        "Our classes\n\nB;Note;G;R;Class\n240;;250;250;_background_\n"
        "255;x;60;30.0;blue chip\n30;;30;255;red",
        'id,label,color\n0,background,"(250, 250, 240)"\n1,blue chip,#1E3CFF\n2,red,255 30 30',
    ],
)
def test_a_table_of_colours_is_read_by_its_headings(tmp_path, legend):
    write(outlined.colours(tmp_path) / "class_dict.csv", legend)
    audit = audited(tmp_path)
    assert (audit.classes, contents(audit)) == (CLASSES, EXPECTED)
