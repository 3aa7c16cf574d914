"""Names, archives and label files that are damaged, hostile, or from another locale."""

import gzip
import io
import json
import os
import shutil
import tarfile
import tracemalloc
import zipfile

import pytest
from layouts.parts import workbook
from samples import audit, encoded, picture, problems, run, write, write_images

from paddleline.config.section import NO_INPUT
from paddleline.errors import UserError
from paddleline.labels.files import MAX_BYTES
from paddleline.labels.tables import workbook as workbooks
from paddleline.sources import source as sources
from paddleline.sources.manifest import read_manifest

PETS = [f"{name}/{i}.jpg" for name in ("cat", "dog") for i in range(10)]
ROWS = [f"{name},{name[:3]}" for name in PETS]
FOREIGN = [("cp1251", ["кот", "пёс"]), ("shift_jis", ["ねこ", "表示"]), ("cp866", ["кот", "пёс"])]


def counts(path, **reading):
    return audit(path, reading=reading).as_json()["counts"]


def message(result, kind):
    return next(problem.message for problem in result.problems if problem.kind == kind)


def zipped(path, names, marked=False):
    """`names` are bytes, which zipfile would not write."""
    with zipfile.ZipFile(path, "w") as archive:
        stand_ins = [(f"{i:02}é" if marked else f"{i:04}") for i in range(len(names))]
        stand_ins = [
            own + "#" * (len(name) - 4) for own, name in zip(stand_ins, names, strict=True)
        ]
        for stand_in in stand_ins:
            archive.writestr(stand_in, encoded(picture(stand_in)))
    data = path.read_bytes()
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(stand_in.encode(), name)
    return write(path, data)


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("encoding", "names"), FOREIGN)
def test_a_tables_guessed_encoding_is_named_and_can_be_set(tmp_path, encoding, names):
    write_images(tmp_path, [f"{i}.jpg" for i in range(12)])
    text = "".join(f"{i}.jpg,{names[i % 2]}\n" for i in range(12))
    write(tmp_path / "labels.csv", text.encode(encoding))
    assert "is a guess" in message(audit(tmp_path), "guessed_encoding")
    assert "--encoding" in message(audit(tmp_path), "guessed_encoding")
    result = audit(tmp_path, reading={"encoding": encoding})
    assert (result.classes, result.problems) == (sorted(names), [])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("encoding", "names"), [*FOREIGN, ("latin-1", ["café", "niño"])])
def test_file_names_guessed_encoding_is_named_and_can_be_set(tmp_path, encoding, names, packed):
    files = [f"{name}/{i}.jpg".encode(encoding) for name in names for i in range(6)]
    if packed:
        path = zipped(tmp_path / "a.zip", files)
    else:
        path = write_images(tmp_path, [name.decode(errors="surrogateescape") for name in files])
    guessed = audit(path)
    assert "--name-encoding" in message(guessed, "guessed_encoding")
    assert len(guessed.usable) == 12
    assert counts(path, name_encoding=encoding) == dict.fromkeys(names, 6)


def test_preprocess_finds_the_files_by_the_encoding_that_prepare_was_given(tmp_path, monkeypatch):
    from paddleline.data.cache import open_cache
    from paddleline.image_labels.params import ClassParams
    from paddleline.vision.images.params import PreprocessParams
    from stages import prepare, preprocess

    monkeypatch.chdir(tmp_path)
    names = [f"{name}/{i}.jpg".encode("cp866") for name in ("кот", "пёс") for i in range(9)]
    path, manifest = zipped(tmp_path / "a.zip", names), tmp_path / "manifest.jsonl"
    params = ClassParams(source=path, name_encoding="cp866")
    prepare.run(params, tmp_path)
    preprocess.run(PreprocessParams(), path, NO_INPUT, manifest, tmp_path)
    assert read_manifest(manifest).samples[0].file == "кот/0.jpg"
    assert open_cache(tmp_path / "cache").info.classes == ["кот", "пёс"]


def test_a_newline_in_a_zip_name_shifts_no_label(tmp_path):
    names = [b"cat/a\nb.jpg", *map(str.encode, PETS)]
    result = audit(zipped(tmp_path / "a.zip", names))
    assert {i.entry.file.encode(): i.entry.labels for i in result.usable} == {
        name: (name[:3].decode(),) for name in names
    }


def test_a_zip_name_that_is_not_the_utf8_it_claims_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cat/\\xff.jpg' is not UTF-8"):
        audit(zipped(tmp_path / "a.zip", [b"cat/\xff.jpg"], marked=True))


@pytest.mark.parametrize("into_header", [0, 100])
def test_a_tar_cut_at_a_header_is_truncated(tmp_path, into_header):
    path = tmp_path / shutil.make_archive(
        tmp_path / "a", "tar", write_images(tmp_path / "in", PETS)
    )
    with tarfile.open(path) as archive:
        end = archive.getmembers()[-4].offset + into_header
    with pytest.raises(UserError, match="truncated"):
        audit(write(path, path.read_bytes()[:end]))


@pytest.mark.parametrize("name", ["a.tar.gz", "download"])
def test_the_start_of_a_gzip_is_truncated(tmp_path, name):
    path = shutil.make_archive(tmp_path / "whole", "gztar", write_images(tmp_path / "in", PETS))
    start = write(tmp_path / name, (tmp_path / path).read_bytes()[:200])
    assert "truncated" in run("paddleline", "check", start, status=1).stderr


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_tar_header_with_a_huge_name_is_refused(tmp_path, kind):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = kind, 8 * 10**9
    with pytest.raises(UserError, match="claims a name of 8,000,000,000 bytes"):
        audit(write(tmp_path / "a.tar", header.tobuf(tarfile.GNU_FORMAT) + bytes(1024)))


def test_an_archive_of_more_members_than_its_size_can_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FREE_MEMBERS", 100)
    headers = tarfile.TarInfo("cat/1.jpg").tobuf() * 1000 + bytes(1024)
    with pytest.raises(UserError, match="unpacks past the limit"):
        audit(write(tmp_path / "a.tar.gz", gzip.compress(headers)))


@pytest.mark.parametrize("packed", [False, True])
def test_a_hidden_class_and_a_broken_link_to_one_are_named(tmp_path, packed):
    folder = write_images(tmp_path / "in", [*PETS, ".NET/1.jpg", ".thumbnails/1.jpg"])
    (folder / "bird").symlink_to(tmp_path / "unmounted")
    path = tmp_path / shutil.make_archive(tmp_path / "a", "tar", folder) if packed else folder
    assert problems(audit(path)) == [("skipped", ".NET/", None), ("skipped", "bird", None)]


def test_links_to_themselves_and_pipes_are_named(tmp_path):
    folder = write_images(tmp_path / "in", PETS)
    os.mkfifo(tmp_path / "pipe")
    for name, target in [("self.jpg", "self.jpg"), ("self", "self"), ("pipe.jpg", "../../pipe")]:
        (folder / "cat" / name).symlink_to(target)
    assert problems(audit(folder, max_unusable=1)) == [
        ("unreadable", "cat/pipe.jpg", None),
        ("unreadable", "cat/self.jpg", None),
        ("skipped", "cat/self", None),
    ]
    refused = run("paddleline", "init", tmp_path / "work", "--data", folder, status=1)
    assert "cat/pipe.jpg is a pipe" in refused.stderr


def test_a_video_among_the_photos_is_rejected_by_its_header(tmp_path):
    with (write_images(tmp_path, PETS) / "cat/clip.mp4").open("wb") as file:
        file.write(b"\0\0\0\x18ftypmp42")
        file.truncate(500_000_000)
    result, peak = peak_bytes(lambda: audit(tmp_path))
    assert "not an image" in message(result, "unreadable")
    assert peak < 50_000_000


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([*ROWS[:3], 'cat/3.jpg,"cat', *ROWS[4:]], "labels.csv:4: a quote"),
        ([*ROWS[:3], 'cat/3.jpg,"cat', *ROWS[4:], 'dog/9.jpg,dog"'], "labels.csv:4: a quote"),
        ([*ROWS[:3], 'cat/3.jpg,"cat', *ROWS[4:], 'dog/9.jpg,"dog'], "labels.csv:4: a quote"),
        ([*ROWS[:3], 'cat/3.jpg,cat"', *ROWS[4:]], "labels.csv:4: .* stray quote"),
        ([*ROWS, "cat/1.jpg," + "9" * 5000], "labels.csv:21: the label is over 255"),
        ([*ROWS, "cat/1.jpg" + "," * 99_000 + "x"], "labels.csv:21: .* over 10,000 columns"),
    ],
    ids=range(6),
)
def test_a_faulty_line_is_named(tmp_path, lines, cause):
    write(write_images(tmp_path, PETS) / "labels.csv", "\n".join(lines))
    with pytest.raises(UserError, match=cause):
        audit(tmp_path)


@pytest.mark.parametrize(
    "padding", ["," * 99_000, "\n" * 2_000_000, "gone.png " + "0  " * 40 + "x"], ids=range(3)
)
def test_padding_changes_nothing(tmp_path, padding):
    write(write_images(tmp_path, PETS) / "labels.csv", "\n".join([*ROWS[:5], padding, *ROWS[5:]]))
    assert counts(tmp_path) == {"cat": 10, "dog": 10}


def test_label_files_past_their_limits_are_refused_unread(tmp_path):
    with (write_images(tmp_path, PETS) / "labels.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 1 GB"):
        audit(tmp_path)
    with write(tmp_path / "labels.csv", "\n".join(ROWS)).open("ab") as file:
        file.truncate(MAX_BYTES)
    with pytest.raises(UserError, match=r"labels\.csv:20: the line is over"):
        audit(tmp_path)
    with zipfile.ZipFile(book := io.BytesIO(workbook(Pets=[PETS])), "a") as archive:
        archive.writestr("xl/big.xml", b"")
        archive.getinfo("xl/big.xml").file_size = workbooks.MAX_UNPACKED_BYTES + 1
    with pytest.raises(UserError, match="limit of 200 MB"):
        audit(write(tmp_path / "book.xlsx", book.getvalue()))


def test_escape_codes_in_names_do_not_reach_the_terminal(tmp_path):
    write_images(tmp_path, [*PETS, "\x1b[2Jbird/\x9b1.jpg"])
    assert "\\x1b[2Jbird/\\x9b1.jpg" in run("paddleline", "check", tmp_path).stdout
    write(
        tmp_path / "labels.csv", "file,\x1b[2Ja,b\n" + "\n".join(f"{row},{row[0]}" for row in ROWS)
    )
    done = run("paddleline", "check", tmp_path / "labels.csv", status=1)
    assert "\\x1b[2Ja" in done.stderr
    assert "\x1b" not in done.text


def test_check_and_init_show_the_reading_and_take_each_setting(tmp_path):
    data, work = write_images(tmp_path / "in", [f"{i}.jpg" for i in range(12)]), tmp_path / "work"
    rows = "".join(f"{i};{'ab'[i % 2]};{['кот', 'пёс'][i // 6]}\n" for i in range(12))
    write(data / "pets.csv", f"id;cage;animal\n{rows}".encode("cp1251"))
    refused = run("paddleline", "init", work, "--data", data, status=1)
    assert "cage, animal. Name it with --label-column (prepare.label_column)" in refused.stderr
    assert not work.exists()

    flags = "--label-column", "animal", "--encoding", "cp1251"
    reading = [
        "Layout: labels in pets.csv (cp1251, separated by semicolons)",
        "Columns: images in id; labels in animal; not used: cage",
        "Classes: кот, пёс",
        "Splits given: none",
    ]
    assert (
        json.loads(run("paddleline", "check", data, *flags, "--json").stdout)["reading"] == reading
    )
    assert run("paddleline", "check", data, *flags).stdout.splitlines()[:4] == reading
    done = run("paddleline", "init", work, "--data", data, "--no-git", *flags)
    assert done.stderr.splitlines()[:4] == reading
    assert "  label_column: animal" in (work / "params.yaml").read_text()


def test_every_reading_param_has_a_flag():
    from paddleline.cli.reading import _FLAGS
    from paddleline.config.tasks import task_folders
    from paddleline.workspace.params import sections_of

    keys = {key for task in task_folders() for key in sections_of(task)["prepare"].model_fields}
    others = {
        "added",
        "source",
        "labels",
        "max_unusable",
        "splits",
        "classes",
        "lists",
    }
    assert _FLAGS.keys() == keys - others
