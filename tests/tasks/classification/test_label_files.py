import json
import unicodedata

import pytest
from samples import audit, problems, run, write, write_images

from paddleline.errors import UserError

ROWS = [
    ("cat/my cat.jpg", "0"),
    ("cat/2.JPG", "0"),
    ("猫/一.jpg", "0"),
    ("dog/1.jpg", "1"),
    ("dog/café crème.jpg", "1"),
    ("dog/a, b.jpg", "1"),
]
CLEAN = {path: (label,) for path, label in ROWS}


@pytest.fixture
def root(tmp_path):
    return write_images(tmp_path, CLEAN)


def lines(form, rows=ROWS, end="\n"):
    return "".join(form.format(*row) + end for row in rows)


def labels(result):
    return {image.entry.file: image.entry.labels for image in result.usable}


SAVED_AS = {
    "spaces": lines("{} {}"),
    "many spaces": lines("  {}    {}  "),
    "tabs": lines("{}\t{}"),
    "commas": lines('"{}",{}'),
    "commas and spaces": lines('"{}", {}'),
    "semicolons": lines("{};{}"),
    "all quoted": lines('"{}";"{}"'),
    "quoted path": lines('"{}" {}'),
    "CRLF": lines("{} {}", end="\r\n"),
    "CR": lines("{} {}", end="\r"),
    "no last newline": lines("{} {}").strip(),
    "blank lines": "\n\n" + lines("{} {}", end="\n \n"),
    "empty spreadsheet rows": ";;\n" + lines("{};{};", end="\n;;\n"),
    "header": "path label\n" + lines("{} {}"),
    "header in capitals": "File Name;LABEL\n" + lines("{};{}"),
    "label first": "label;path\n" + lines("{1};{0}"),
    "title": "My pets, 2024\n\npath;label\n" + lines("{};{}"),
    "title alone": "My pets\n" + lines("{} {}"),
    "excel's separator hint": "sep=;\npath;label\n" + lines("{};{}"),
    "pandas index": ";path;label\n" + "".join(f"{i};{p};{n}\n" for i, (p, n) in enumerate(ROWS)),
    "extra columns": "path;note;label\n" + lines("{};checked;{}"),
    "a cell of two lines": "path;note;label\n" + lines('{};"checked\r\ntwice\n";{}'),
    "inches in a note": "path;note;label\n" + lines('{};a 5" print;{}'),
    "pasted from a chat": "```text\n" + lines("{} {}") + "```\n",
    "padded with NUL": lines("{} {}").strip() + "\0" * 9,
    "backslashes": lines("{} {}").replace("/", "\\"),
    "dot slash": lines("./{} {}"),
    "spreadsheet numbers": lines("{};{}.0"),
    "NumPy's numbers": lines("{} {}.000000000000000000e+00"),
    "units and a total": "path;label\n-;(id)\n" + lines("{};{}") + "Total;3\n",
    "decimal comma": lines("{};{},0"),
    "other letter case": lines("{} {}").upper(),
    "decomposed accents": unicodedata.normalize("NFD", lines("{} {}")),
    "BOM": lines("{} {}").encode("utf-8-sig"),
    "Excel's Unicode text": lines("{}\t{}", end="\r\n").encode("utf-16"),
    "Notepad, big endian": ("\ufeff" + lines("{} {}")).encode("utf-16-be"),
    "Chinese Windows": lines("{} {}").encode("gb18030"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_list_reads_the_same_however_it_was_saved(root, form):
    result = audit(write(root / "list.txt", SAVED_AS[form]))
    assert labels(result) == CLEAN
    assert not problems(result, "missing", "unlabelled")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["café", "thé"]),
        ("cp1252", ["crème brûlée", "Größe"]),
        ("cp1252", ["niño", "dog"]),
        ("gbk", ["猫", "狗"]),
        ("gbk", ["玫瑰", "郁金香"]),
    ],
)
def test_a_list_in_a_windows_code_page_keeps_its_names(tmp_path, encoding, names):
    rows = [(f"{name}/{i}.jpg", name) for name in names for i in range(3)]
    write_images(tmp_path, dict(rows))
    result = audit(write(tmp_path / "labels.csv", lines("{},{}", rows).encode(encoding)))
    assert labels(result) == {path: (name,) for path, name in rows}


@pytest.mark.parametrize("utf8_mode", ["", "0"])
@pytest.mark.parametrize("listed", [False, True])
def test_names_survive_the_c_locale(tmp_path, utf8_mode, listed):
    rows = [(f"{name}/一{i}.jpg", name) for name in ("猫", "é") for i in range(4)]
    write_images(tmp_path, dict(rows))
    path = write(tmp_path / "list.txt", lines("{} {}", rows)) if listed else tmp_path
    done = run("paddleline", "check", path, "--json", LC_ALL="C", PYTHONUTF8=utf8_mode)
    assert json.loads(done.stdout)["counts"] == {"猫": 4, "é": 4}
    run("paddleline", "check", path, LC_ALL="C", PYTHONUTF8=utf8_mode)


def paddleclas_layout(root, names="0 cat\n1 dog\n"):
    write(root / "train_list.txt", lines("{} {}", ROWS[:5]))
    write(root / "val_list.txt", lines("{} {}", ROWS[5:]))
    write(root / "label_list.txt", names)
    return root


@pytest.mark.parametrize(
    "names",
    ["0 cat\n1 dog\n", "cat\ndog", "\ufeff1\tdog\r\n\r\n0\tcat\r\n", "id,name\n0,cat\n1,dog\n"],
)
def test_a_class_name_file_names_the_labels(root, names):
    result = audit(paddleclas_layout(root, names))
    assert result.as_json()["counts"] == {"cat": 3, "dog": 3}
    assert result.as_json()["splits"] == {"train": 5, "val": 1}


def test_ids_do_not_shift_when_val_lacks_a_class(root):
    result = audit(paddleclas_layout(root) / "train_list.txt")
    assert [sample.labels for sample in result.manifest().samples if sample.split == "val"] == [
        (1,)
    ]


def test_labels_from_one_name_the_line_and_the_cause(tmp_path):
    rows = [(f"{i}.jpg", i) for i in range(1, 6)]
    write_images(tmp_path, dict(rows))
    write(tmp_path / "train_list.txt", lines("{} {}", rows))
    write(tmp_path / "classes.txt", "a\nb\nc\nd\ne\n")
    done = run("paddleline", "check", tmp_path / "train_list.txt", "--json", status=1)
    assert done.stderr == (
        "error: train_list.txt:5: label 5 is out of range for 5 classes (0 to 4). "
        "Do the labels start at 1?\n"
    )
    (problem,) = json.loads(done.stdout)["problems"]
    assert (problem["file"], problem["line"]) == ("train_list.txt", 5)


def test_numbers_are_ordered_as_numbers(tmp_path):
    rows = [(f"{i}.jpg", i) for i in range(12)]
    write_images(tmp_path, dict(rows))
    result = audit(write(tmp_path / "list.txt", lines("{} {}", rows)))
    assert result.classes == [str(i) for i in range(12)]


@pytest.mark.parametrize("form", ["{} {:9} {}", "{:20}  {:12}{}", "{}  {}  {}"])
@pytest.mark.parametrize("header", [[], [("file", "label", "site")]])
def test_columns_that_spaces_line_up_are_not_one_class_name(root, form, header):
    rows = [(path, ["cat", "sled dogs"][int(id_)], f"site {len(path) % 3}") for path, id_ in ROWS]
    write(root / "train_list.txt", lines(form, header + rows))
    result = audit(root, reading={"label_column": "2"})
    assert labels(result) == {path: (name,) for path, name, _ in rows}


def test_a_stray_double_space_makes_no_column(root):
    rows = [(path, ["tabby  cat", "sled dog"][int(id_)]) for path, id_ in ROWS]
    write(root / "train_list.txt", lines("{} {}", rows))
    assert [" ".join(name.split()) for name in audit(root).classes] == ["sled dog", "tabby cat"]


def test_a_double_space_that_may_be_stray_or_line_up_a_column_is_asked_about(root):
    rows = [(path, ["tabby  cat", "german shepherd"][int(id_)]) for path, id_ in ROWS]
    write(root / "train_list.txt", lines("{} {}", rows))
    with pytest.raises(UserError, match="cannot tell which column holds the label"):
        audit(root)


def test_names_with_spaces_are_labels(root):
    rows = [(path, ["tabby cat", "guide dog"][int(label)]) for path, label in ROWS]
    result = audit(write(root / "list.txt", lines("{} {}", rows)))
    assert result.as_json()["counts"] == {"guide dog": 3, "tabby cat": 3}


def test_spellings_of_one_label_are_merged_and_named(root):
    spellings = ["cat", "Cat.", "\uff43at", "guide dog", "guide dog", "guide\xa0 dog"]
    rows = [(path, name) for (path, _), name in zip(ROWS, spellings, strict=True)]
    result = audit(write(root / "list.txt", lines("{};{}", rows)))
    assert sorted(result.as_json()["counts"].values()) == [3, 3]
    assert len(problems(result, "spelling")) == 3


def test_a_split_column_is_honoured(root):
    splits = ["train", "Validation", "TEST", "train", "val", "test"]
    rows = [(*row, split) for row, split in zip(ROWS, splits, strict=True)]
    result = audit(write(root / "labels.tsv", "path\tlabel\tsplit\n" + lines("{}\t{}\t{}", rows)))
    found = {image.entry.file: image.entry.split for image in result.usable}
    assert [found[path] for path, _ in ROWS] == ["train", "val", "test"] * 2


def test_a_logo_dataset_list_gives_its_class_column(root):
    rows = [(i, int(label) + 1, path) for i, (path, label) in enumerate(ROWS, 1)]
    text = "image_id\tclass_id\tsuper_class_id\tpath\n" + lines("{}\t{}\t7\t{}", rows)
    assert audit(write(root / "logo.txt", text)).as_json()["counts"] == {"1": 3, "2": 3}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.jpg\t1,0,1\nb.jpg\t0,1,0\n", [("0", "2"), ("1",)]),
        ("a.jpg 1,0,1\nb.jpg 0,1,0\n", [("0", "2"), ("1",)]),
        ('path,labels\na.jpg,"sea, sun"\nb.jpg,sky\n', [("sea", "sun"), ("sky",)]),
        ("path,sea,sky,sun\na.jpg,1,0,1\nb.jpg,0,1,0\n", [("sea", "sun"), ("sky",)]),
    ],
)
def test_multi_label_lists_give_label_sets(tmp_path, text, expected):
    result = audit(write(write_images(tmp_path, ["a.jpg", "b.jpg"]) / "list.txt", text))
    assert result.listing.multi_label
    assert list(labels(result).values()) == expected


def test_root_says_where_the_paths_start(root, tmp_path_factory):
    listed = write(tmp_path_factory.mktemp("lists") / "list.txt", lines("{} {}"))
    assert labels(audit(listed, root=root)) == CLEAN
    assert "6 of 6 images" in audit(listed).blockers[0]


def test_absolute_paths_are_found(root):
    assert labels(audit(write(root / "list.txt", lines(f"{root}/{{}} {{}}")))) == CLEAN


def test_each_bad_line_is_named(root):
    text = "path label\n\n" + lines("{} {}") + "dog/gone.jpg 1\ndog/1.jpg\n"
    result = audit(write(root / "list.txt", text), max_unusable=1)
    assert problems(result, "missing", "unlabelled") == [
        ("missing", "dog/gone.jpg", 9),
        ("unlabelled", "dog/1.jpg", 10),
    ]
    assert labels(result) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no line holds an image path"),
        ("path,a,b\ndog/1.jpg,x,y\n", "which column holds the label"),
        ("path,label,split\ndog/1.jpg,1,holdout\n", "list.txt:2: the split 'holdout'"),
        ("path,label\ndog/1.jpg,dog\ncat/2.JPG,cat, tabby\n", "list.txt:3: .* more fields"),
        ("dog/1.jpg\t1,0,0\ncat/2.JPG\t0,1\n", "list.txt:2: 2 flags"),
        ("x" * 200_000, "list.txt:1: the line is over"),
    ],
    ids=range(6),
)
def test_an_unclear_file_gets_a_message_with_the_cause(root, text, message):
    with pytest.raises(UserError, match=message):
        audit(write(root / "list.txt", text))
