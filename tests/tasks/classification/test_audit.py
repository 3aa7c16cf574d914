import json
import shutil

import pytest
from PIL import Image
from samples import audit, colour_dataset, encoded, picture, problems, run, write, write_images

from paddleline.image_labels import inspection

COPIES = ("duplicate", "near_duplicate")


def contents(folder):
    return {f: (f.read_bytes(), f.stat().st_mtime_ns) for f in folder.rglob("*") if f.is_file()}


def test_check_names_unusable_files_leaves_them_out_and_changes_nothing(tmp_path):
    colour_dataset(tmp_path)
    photo = encoded(picture(0, (200, 200)))
    write(tmp_path / "red/half.jpg", photo[: len(photo) // 2])
    write(tmp_path / "red/zero.jpg", b"")
    write(tmp_path / "blue/phone.HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    before = contents(tmp_path)
    result = json.loads(run("paddleline", "check", tmp_path, "--json").stdout)
    assert result["counts"] == {"blue": 20, "green": 20, "red": 20}
    causes = {
        "blue/phone.HEIC": "truncated",
        "red/half.jpg": "truncated",
        "red/zero.jpg": "empty",
    }
    assert [problem["file"] for problem in result["problems"]] == list(causes)
    for problem in result["problems"]:
        assert (problem["kind"], problem["line"]) == ("unreadable", None)
        assert causes[problem["file"]] in problem["message"]
    assert contents(tmp_path) == before


def test_too_many_unusable_images_stop_the_run(tmp_path):
    colour_dataset(tmp_path)
    for i in range(4):
        write(tmp_path / f"red/zero{i}.jpg", b"")
    assert (
        "4 of 64 images (6.2%) are unusable"
        in run("paddleline", "check", tmp_path, status=1).stderr
    )
    assert not audit(tmp_path, max_unusable=0.07).blockers


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "has no images, clips or texts"),
        (["1.jpg", "2.jpg"], "No labelled images were found"),
        ([f"{camera}{i}.jpg" for camera in ("IMG_", "DSC") for i in range(9)], "No labelled"),
        ([f"cat/{i}.jpg" for i in range(9)], "only one class (cat)"),
        (["train/cat/1.jpg", "val/cat/2.jpg"], "only one class (cat)"),
    ],
)
def test_data_that_cannot_be_trained_on_says_why(tmp_path, names, message):
    done = run("paddleline", "check", write_images(tmp_path, names), "--json", status=1)
    assert message in done.stderr
    assert message in json.loads(done.stdout)["problems"][0]["message"]


def test_copies_conflicts_and_leaks_are_each_named(tmp_path):
    train = colour_dataset(tmp_path / "train")
    write_images(tmp_path, ["val/red/new.jpg"])
    shutil.copy(train / "blue/1.jpg", train / "blue/copy.jpg")
    shutil.copy(train / "blue/2.jpg", train / "red/misfiled.jpg")
    Image.open(train / "red/3.jpg").resize((80, 64)).save(tmp_path / "val/red/larger.png")
    assert problems(audit(tmp_path)) == [
        ("duplicate", "train/blue/copy.jpg", None),
        ("conflicting_labels", "train/red/misfiled.jpg", None),
        ("duplicate", "train/red/misfiled.jpg", None),
        ("leak", "val/red/larger.png", None),
        ("near_duplicate", "val/red/larger.png", None),
    ]


def test_one_file_listed_under_two_labels_names_both_lines(tmp_path):
    write_images(tmp_path, ["a.jpg", "b.jpg"])
    result = audit(write(tmp_path / "list.txt", "a.jpg 0\nb.jpg 1\na.jpg 1\n"))
    (conflict,) = [p for p in result.problems if p.kind == "conflicting_labels"]
    assert conflict.line == 3
    assert "list.txt:1" in conflict.message


def test_empty_tiny_and_untrained_classes_are_named(tmp_path):
    colour_dataset(tmp_path / "train")
    write_images(tmp_path, ["train/tiny/1.jpg", "val/unseen/1.jpg"])
    (tmp_path / "train/empty").mkdir()
    assert problems(audit(tmp_path)) == [
        ("empty_class", "train/empty/", None),
        ("tiny_class", "train/tiny/1.jpg", None),
        ("absent_from_training", "val/unseen/1.jpg", None),
    ]


def test_after_adding_an_image_only_that_one_is_decoded(tmp_path, monkeypatch):
    data, memo = colour_dataset(tmp_path / "data"), tmp_path / "memo"
    audit(data, memo=memo)
    write_images(data, ["red/new.jpg"])
    expected = audit(data)
    decoded, decode = [], inspection.decode
    monkeypatch.setattr(
        inspection, "decode", lambda file, **_: decoded.append(file) or decode(file)
    )
    again = audit(data, memo=memo)
    assert (again.usable, again.problems) == (expected.usable, expected.problems)
    assert decoded == [(data / "red/new.jpg").read_bytes()]


def test_flowers_photo_under_two_labels_and_planted_copies_are_found(flowers, tmp_path):
    folder = shutil.copytree(flowers, tmp_path / "flowers")
    originals = sorted(folder.glob("train/*/*.jpg"))[::40]
    changes = [(1, 40), (0.75, 60), (0.5, 75), (0.35, 50), (2, 85)]
    for i, original in enumerate(originals):
        scale, quality = changes[i % len(changes)]
        image = Image.open(original)
        copy = image.resize((int(image.width * scale), int(image.height * scale)))
        copy.save(original.with_name(f"zz_copy_{original.name}"), quality=quality)
    result = audit(folder)

    conflicts = [p.message for p in result.problems if p.kind == "conflicting_labels"]
    assert any("roses" in message and "tulips" in message for message in conflicts)
    copies = [file for _, file, _ in problems(result, *COPIES)]
    planted = [file for file in copies if "zz_copy_" in file]
    assert len(planted) == len(originals)
    assert len(copies) - len(planted) < 20
