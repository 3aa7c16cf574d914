"""The first release's label readers keep their signatures and results."""

import pytest

from paddleline.errors import UserError
from paddleline.sources.source import Folder
from paddleline.tasks.classification.released import readers as released


def rows(result):
    return [(entry.file, entry.labels, entry.split) for entry in result.entries]


def test_class_folders_are_read_from_names_alone():
    names = ["val/cat/3.jpg", "train/cat/1.jpg", "train/dog/2.jpg", "train/eel/", "stray.jpg"]
    listing = released.read_class_folders(names)
    assert rows(listing) == [
        ("val/cat/3.jpg", ("cat",), "val"),
        ("train/cat/1.jpg", ("cat",), "train"),
        ("train/dog/2.jpg", ("dog",), "train"),
    ]
    assert listing.empty_folders == ["train/eel/"]
    assert [(remark.kind, remark.file) for remark in listing.remarks] == [
        ("unlabelled", "stray.jpg")
    ]


def test_class_names_are_parsed_from_text():
    assert released.parse_class_names("1 cat\n2 dog\n", "classes.txt") == {1: "cat", 2: "dog"}
    assert released.parse_class_names("crane\ncrane\n", "c.txt") == {0: "crane (0)", 1: "crane (1)"}
    with pytest.raises(UserError, match="holds no class names"):
        released.parse_class_names("\n", "classes.txt")


def test_a_table_is_parsed_without_its_images():
    table = released.parse_label_table("file,cat,dog\na.jpg,1,0\nb.jpg,1,1\n", "labels.csv")
    assert rows(table) == [("a.jpg", ("cat",), None), ("b.jpg", ("cat", "dog"), None)]
    assert table.multi_label
    assert table.flag_names == ["cat", "dog"]
    with pytest.raises(UserError, match="no line holds an image path"):
        released.parse_label_table("nothing here\n", "labels.csv")


def test_a_table_keeps_its_paths_as_written_and_makes_its_numbers_plain():
    table = released.parse_label_table("cats\\a.jpg 003\ncats\\b.jpg 4.0\n", "train.txt")
    assert rows(table) == [("cats\\a.jpg", ("3",), None), ("cats\\b.jpg", ("4",), None)]


@pytest.mark.parametrize(
    "find",
    [
        lambda folder: released.label_files_in(Folder(folder)),
        lambda folder: released.label_files_at(folder / "train.txt"),
        lambda folder: released.label_files_named(
            Folder(folder), {"train": "train.txt", "val": "val.txt"}
        ),
    ],
    ids=["in", "at", "named"],
)
def test_label_files_are_found_and_then_read(tmp_path, find):
    texts = {
        "train.txt": "a.jpg 0\ngone.jpg 1\n",
        "val.txt": "b.jpg 1\n",
        "classes.txt": "cat\ndog",
    }
    for name, text in (texts | {"a.jpg": "", "b.jpg": ""}).items():
        (tmp_path / name).write_text(text)
    files = find(tmp_path)
    assert files.paths == [tmp_path / name for name in texts]
    listing = released.read_label_files(files, Folder(tmp_path))
    assert rows(listing) == [("a.jpg", ("cat",), "train"), ("b.jpg", ("dog",), "val")]
    assert [problem.file for problem in listing.unusable] == ["gone.jpg"]


def test_a_source_without_label_files_gives_none(tmp_path):
    assert released.label_files_in(Folder(tmp_path)) is None
