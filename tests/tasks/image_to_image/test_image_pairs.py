"""Pairs, domains and attributes, as people keep them."""

import shutil

import cv2
import numpy as np
import outlined
import pictured
import pytest
from pictured import clean, noisy, png
from PIL import Image
from samples import colour_dataset, encoded, problems, write

from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.tasks.image_to_image.labels.params import PrepareParams
from paddleline.tasks.image_to_image.labels.part import PART
from paddleline.workspace.trial import Trial

TASK = "image_to_image"
COUNT = 24


def audit(folder, **settings):
    return PART.audit(PrepareParams(source=folder, **settings), None)


def detailed(number):
    blocks = np.random.default_rng(number).integers(60, size=(12, 16, 1)).repeat(4, 0).repeat(4, 1)
    return (clean(number) + blocks).astype(np.uint8)


def pairs(folder, degrade, inputs, targets):
    for number in range(COUNT):
        write(folder / inputs.format(number), png(degrade(detailed(number))))
        write(folder / targets.format(number), png(detailed(number)))
    return folder


def halved(pixels):
    return Image.fromarray(pixels).reduce(2)


def grey(pixels):
    return Image.fromarray(pixels).convert("L")


def blurred(pixels):
    return cv2.GaussianBlur(pixels, (0, 0), 2)


@pytest.mark.parametrize(
    ("inputs", "targets", "degrade"),
    [
        ("input/{}.png", "target/{}.png", noisy),
        ("Noisy/{}.PNG", "CLEAN/{}.png", noisy),
        ("set/blur/train/{}.png", "set/sharp/train/{}.png", blurred),
        ("train/rain/{}_rain.png", "train/gt/{}_gt.png", noisy),
        ("DIV2K_train_LR_bicubic/X2/{:04}x2.png", "DIV2K_train_HR/{:04}.png", halved),
        ("A/{}.png", "B/{}.png", np.copy),
        *(("B/{}.png", "A/{}.png", own) for own in (noisy, blurred, halved, grey)),
    ],
)
def test_two_folders_give_their_pairs_with_direction_and_scale(tmp_path, inputs, targets, degrade):
    assert recognised_task(pairs(tmp_path, degrade, inputs, targets), None, {}) == TASK
    result = audit(tmp_path)
    found = {file: partner.file for file, partner in result.listing.partners.items()}
    assert found == {inputs.format(n): targets.format(n) for n in range(COUNT)}
    assert result.found()["scale"] == (2 if degrade is halved else 1)
    assert result.channels == (1 if degrade is grey else 3, 3)
    assert not problems(result, "misaligned", "size_mismatch", "no_partner")


@pytest.mark.parametrize("half", ["left", "right"])
def test_pairs_side_by_side_are_told_apart(tmp_path, half):
    for number in range(COUNT):
        pair = [noisy(clean(number), number), clean(number)]
        write(
            tmp_path / f"train/{number}.png", png(np.hstack(pair[:: 1 if half == "left" else -1]))
        )
    assert recognised_task(tmp_path, None, {}) == TASK
    assert {partner.half for partner in audit(tmp_path).listing.partners.values()} == {half}


def test_a_direction_that_nothing_shows_is_asked_for(tmp_path):
    pairs(tmp_path, lambda pixels: pixels[..., ::-1], "day/{}.png", "night/{}.png")
    with pytest.raises(UserError, match=r"which is the input\? Set --input"):
        audit(tmp_path)
    assert all(own.entry.file.startswith("night/") for own in audit(tmp_path, input="Night").usable)


def test_the_audit_names_missing_misaligned_and_wrongly_sized_pairs(tmp_path):
    pairs(tmp_path, noisy, "noisy/{}.png", "clean/{}.png")
    (tmp_path / "clean/1.png").unlink()
    write(tmp_path / "clean/2.png", png(np.roll(detailed(2), 3, 1)))
    write(tmp_path / "clean/3.png", png(detailed(3)[:40]))
    write(tmp_path / "clean/4.png", png(255 - detailed(4)))
    result = audit(tmp_path, max_unusable=0.2)
    assert set(problems(result, "misaligned", "size_mismatch", "no_partner")) == {
        ("no_partner", "noisy/1.png", None),
        ("misaligned", "noisy/2.png", None),
        ("size_mismatch", "noisy/3.png", None),
        ("misaligned", "noisy/4.png", None),
    }
    assert len(result.usable) == COUNT - 2


def test_noise_on_smooth_images_is_no_shift(tmp_path):
    assert not problems(audit(pictured.noisy_pairs(tmp_path)), "misaligned")


def test_inputs_that_share_a_target_stay_in_one_split(tmp_path):
    for number in range(60):
        write(tmp_path / f"noisy/{number}.png", png(noisy(clean(number // 3), number)))
        write(tmp_path / f"clean/{number}.png", png(clean(number // 3)))
    entries = [own.entry for own in audit(tmp_path).usable]
    assert len({(int(own.file[6:-4]) // 3, own.split) for own in entries}) == 20


def test_domains_and_attributes_are_read(tmp_path):
    lettered = pictured.domains(tmp_path / "lettered", ["trainA", "trainB"])
    assert recognised_task(lettered, None, {}) == TASK
    assert audit(lettered).classes == ["A", "B"]
    named = audit(pictured.domains(tmp_path / "named", pictured.TINTS)).manifest()
    assert (named.task, named.classes) == ("domain_transfer", list(pictured.TINTS))
    table = audit(pictured.celeba(tmp_path / "table"))
    assert table.manifest().task == "attribute_editing"
    for own in table.usable:
        _, has = pictured.figure(int(own.entry.file[-10:-4]))
        assert set(own.entry.labels) == set(np.array(pictured.ATTRIBUTES)[has])


def test_masks_and_class_folders_keep_their_reading(tmp_path):
    masks = outlined.indices(tmp_path / "masks", outlined.made(12))
    assert recognised_task(masks, None, {}) == "segmentation"
    classes = colour_dataset(tmp_path / "classes")
    shutil.rmtree(classes / "red")
    for names in (("A", "B"), ("clean", "noisy"), ("low", "high")):
        for folder, name in zip(sorted(classes.iterdir()), names, strict=True):
            folder.rename(classes / name)
        assert recognised_task(classes, None, {}) == "classification"


def test_grey_stays_grey_and_targets_are_stored_without_loss(tmp_path):
    for number in range(COUNT):
        target = np.asarray(grey(detailed(number)))
        write(tmp_path / f"files/input/{number}.jpg", encoded(Image.fromarray(noisy(target))))
        write(tmp_path / f"files/target/{number}.png", png(target))
    trial = Trial.of(TASK, tmp_path, {"prepare.source": str(tmp_path / "files")})
    rules, train = trial.start.info.preprocessing, trial.data.train
    assert (rules.channels, rules.output_channels) == (1, 1)
    stored = {train.truth(row, rules).target.tobytes() for row in range(len(train))}
    assert len(stored) == len(train)
    assert stored < {grey(detailed(number)).tobytes() for number in range(COUNT)}
