import io
import shutil
import tarfile
import zipfile

import pytest
from samples import audit, encoded, picture, problems, write, write_images

from paddleline.errors import UserError
from paddleline.sources import source as sources

PETS = [f"{name}/{i}.jpg" for name in ("cat", "dog") for i in range(6)]
COUNTS = {"cat": 6, "dog": 6}


def counts(path):
    return audit(path).as_json()["counts"]


@pytest.mark.parametrize("wrapper", ["", "pets/", "download/pets/"])
@pytest.mark.parametrize("val", ["val", "Valid", "VALIDATION"])
def test_split_folders_are_found_in_any_spelling_and_wrapping(tmp_path, wrapper, val):
    folders = {"Train": PETS, val: PETS[:2], "test": PETS[-3:]}
    write_images(tmp_path, [f"{wrapper}{s}/{name}" for s in folders for name in folders[s]])
    result = audit(tmp_path).as_json()
    assert result["classes"] == ["cat", "dog"]
    assert result["splits"] == {"train": 12, "val": 2, "test": 3}


def test_ids_do_not_shift_when_val_lacks_a_class_folder(tmp_path):
    write_images(tmp_path, [*(f"train/{name}" for name in PETS), "val/dog/9.jpg"])
    assert [s.labels for s in audit(tmp_path).manifest().samples if s.split == "val"] == [(1,)]


def test_a_class_may_be_called_train(tmp_path):
    write_images(tmp_path, [f"{name}/{i}.jpg" for name in ("bus", "train") for i in range(6)])
    assert counts(tmp_path) == {"bus": 6, "train": 6}


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_like_its_folder(tmp_path, form):
    write_images(tmp_path / "in" / "pets", [*PETS, *(f"猫/é{i}.jpg" for i in range(6))])
    archive = shutil.make_archive(tmp_path / "pets", form, tmp_path / "in")
    assert list(audit(tmp_path / archive).manifest().samples) == list(
        audit(tmp_path / "in").manifest().samples
    )


def test_label_files_inside_an_archive_are_used(tmp_path):
    folder = write_images(tmp_path / "in" / "set", [f"images/{i}.jpg" for i in range(12)])
    write(folder / "train_list.txt", "".join(f"images/{i}.jpg {i % 2}\n" for i in range(12)))
    write(folder / "classes.txt", "cat\ndog\n")
    assert counts(tmp_path / shutil.make_archive(tmp_path / "set", "zip", folder.parent)) == COUNTS


@pytest.mark.parametrize("packed", [False, True])
def test_litter_is_neither_a_class_nor_a_problem(tmp_path, packed):
    folder = write_images(tmp_path / "in", [f"pets/{name}" for name in PETS])
    write_images(folder, ["pets/.ipynb_checkpoints/a.jpg", "pets/cat/.ipynb_checkpoints/b.jpg"])
    for name in """__MACOSX/pets/cat/._0.jpg pets/cat/._a.jpg pets/dog/Thumbs.db pets/LICENSE.txt
            pets/cat/LICENSE.txt pets/.DS_Store pets/cat/desktop.ini README""".split():
        write(folder / name, "litter")
    result = audit(
        tmp_path / shutil.make_archive(tmp_path / "a", "zip", folder) if packed else folder
    )
    assert result.as_json()["counts"] == COUNTS
    assert result.problems == []


def test_every_format_nesting_and_link_loads(tmp_path):
    folder = write_images(tmp_path / "in", [*PETS[6:], "cat/A.JPG", "cat/2019/may/b.jpeg"])
    formats = {"png.jpg": "PNG", "a.webp": "WEBP", "a.bmp": "BMP", "a.tif": "TIFF", "a.gif": "GIF"}
    for name, format in {**formats, "no suffix": "JPEG"}.items():
        write(folder / "cat" / name, encoded(picture(name), format))
    write_images(tmp_path / "elsewhere", ["one.jpg", *(f"birds/{i}.jpg" for i in range(5))])
    (folder / "cat/link.jpg").symlink_to(tmp_path / "elsewhere/one.jpg")
    (folder / "bird").symlink_to(tmp_path / "elsewhere/birds")
    (folder / "dog/loop").symlink_to(folder)
    result = audit(folder)
    assert result.as_json()["counts"] == {"bird": 5, "cat": 9, "dog": 6}
    assert result.problems == []


def test_a_broken_link_is_a_missing_image(tmp_path):
    (write_images(tmp_path, PETS) / "cat/gone.jpg").symlink_to(tmp_path / "nowhere")
    assert problems(audit(tmp_path), "missing") == [("missing", "cat/gone.jpg", None)]


def test_an_image_outside_the_class_folders_is_named(tmp_path):
    write_images(tmp_path, [*PETS, "stray.jpg"])
    assert problems(audit(tmp_path)) == [("unlabelled", "stray.jpg", None)]


@pytest.mark.parametrize(
    "member", ["../x.jpg", "cat/../../x.jpg", "/x.jpg", "..\\x.jpg", "C:/x.jpg"]
)
@pytest.mark.parametrize("suffix", ["zip", "tar"])
def test_a_member_that_points_outside_is_refused(tmp_path, member, suffix):
    path = tmp_path / f"bad.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(member, "x")
    else:
        with tarfile.open(path, "w") as archive:
            archive.addfile(tarfile.TarInfo(member), io.BytesIO())
    with pytest.raises(UserError, match="points outside the archive"):
        audit(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_in_an_archive_cannot_reach_outside_it(tmp_path):
    write_images(tmp_path, ["secret.jpg"])
    folder = write_images(tmp_path / "in", PETS)
    (folder / "cat/out.jpg").symlink_to(tmp_path / "secret.jpg")
    result = audit(tmp_path / shutil.make_archive(tmp_path / "a", "tar", folder))
    assert problems(result, "unreadable") == [("unreadable", "cat/out.jpg", None)]


def test_an_archive_that_unpacks_past_the_limit_is_refused_from_its_headers(tmp_path):
    member = tarfile.TarInfo("cat/huge.jpg")
    member.size = 5 * sources.GIGABYTE
    with pytest.raises(UserError, match="unpacks past the limit"):
        audit(write(tmp_path / "bomb.tar", member.tobuf() + bytes(1024)))


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
def test_half_an_archive_is_refused(tmp_path, form):
    archive = tmp_path / shutil.make_archive(
        tmp_path / "a", form, write_images(tmp_path / "in", PETS)
    )
    write(archive, archive.read_bytes()[: archive.stat().st_size // 2])
    with pytest.raises(UserError, match="truncated or damaged"):
        audit(archive)
