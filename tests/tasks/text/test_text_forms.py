"""One set of labelled texts, in every form that it may be saved in, reads the same."""

import csv
import io
import json

import openpyxl
import pytest
from imports import ROOT
from samples import problems, write, write_images
from sentences import audited, json_lines, topical

from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.tasks.text import PAIR_MARK
from paddleline.tasks.text.recipes import is_english
from paddleline.workspace.create import create_workspace, update_workspace
from paddleline.workspace.params import load_params

ROWS = [*topical(30), ('she said "yes, 好" ; and left', "food"), ("crème | brûlée", "sport")]
HEADED = [("text", "label"), *ROWS]


def delimited(rows, delimiter=",", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, **options).writerows(rows)
    return file.getvalue()


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.create_sheet("notes").append(["Made in May"])
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def texts_in(source, **reading):
    listing = audited("text", source, **reading).listing
    return [(listing.texts[entry.file], *entry.labels) for entry in listing.entries]


FORMS = {
    "a.csv": delimited(HEADED),
    "semicolons.csv": delimited(HEADED, ";"),
    "titled.csv": delimited(
        [("Export of May",), (), ("", ""), ("TEXT ", "Label"), *ROWS, ("", "")]
    ),
    "padded title.csv": delimited([("Export of May", ""), *HEADED]),
    "bare.csv": delimited(ROWS),
    "own words.csv": delimited(
        [("nr", "Thema", "Satz"), *((n, b, a) for n, (a, b) in enumerate(ROWS))]
    ),
    "utf16.csv": delimited(HEADED, "\t").encode("utf-16"),
    "bom.csv": delimited(HEADED).encode("utf-8-sig"),
    "joined.csv": delimited([*HEADED[:9], HEADED[0], *HEADED[9:]]),
    "unquoted.tsv": "".join(f"{label}\t{text}\n" for text, label in ROWS),
    "a.jsonl": json_lines({"id": 1, "text": text, "label": label} for text, label in ROWS),
    "a.json": json.dumps([{"sentence": text, "intent": label} for text, label in ROWS], indent=1),
    "a.xlsx": workbook([("Survey",), *HEADED]),
    "columns.json": json.dumps(
        {key: dict(enumerate(own)) for key, *own in zip(*HEADED, strict=True)}
    ),
    "fenced.jsonl": "```json\n"
    + json_lines({"text": t, "label": own} for t, own in ROWS)
    + "\n```",
    "studio.json": json.dumps(
        [
            {
                "data": {"text": t, "label": "old"},
                "annotations": [{"result": [{"value": {"choices": [own]}}]}],
            }
            for t, own in ROWS
        ]
    ),
    "prodigy.jsonl": json_lines(
        {"text": t, "accept": [own], "answer": answer}
        for t, own in ROWS
        for answer in ("accept", "ignore")
    ),
    "utc.txt": json_lines(
        {"text_a": t, "text_b": "", "choices": ["x", own], "labels": [1]} for t, own in ROWS
    ),
    "uie.txt": json_lines(
        {
            "content": t,
            "prompt": "topic[a,b]",
            "result_list": [{"text": own, "start": -4, "end": -1}],
        }
        for t, own in ROWS
    ),
    "lines.txt": "".join(f"{label} {text}\r\n\r\n" for text, label in ROWS),
    "fast.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_texts(tmp_path, name):
    file = write(tmp_path / name, FORMS[name])
    assert recognised_task(tmp_path, file) == recognised_task(tmp_path, None) == "text"
    assert texts_in(file) == texts_in(tmp_path) == ROWS


@pytest.mark.parametrize("prefix", ["", "20news-bydate-"])
def test_class_folders_give_them_too_with_their_splits(tmp_path, prefix):
    write(tmp_path / "set/README", "About")
    for number, (text, label) in enumerate(ROWS):
        write(
            tmp_path
            / "set"
            / (prefix + ("test" if number < 9 else "train"))
            / label
            / f"{number}.txt",
            text,
        )
    assert recognised_task(tmp_path, None) == "text"
    assert sorted(texts_in(tmp_path)) == sorted(ROWS)
    assert audited("text", tmp_path).as_json()["splits"]["test"] == 9


TAGS = [("toxic", "rude"), ("rude",), (), ("toxic",)] * 3
SEVERAL = {
    "bars.csv": delimited(
        [("text", "tags"), *((f"a b{n}", "|".join(t)) for n, t in enumerate(TAGS))]
    ),
    "lists.csv": delimited([("text", "tags"), *((f"a b{n}", list(t)) for n, t in enumerate(TAGS))]),
    "lists.jsonl": json_lines({"text": f"a b{n}", "labels": t} for n, t in enumerate(TAGS)),
    "studio.csv": delimited(
        [("text", "topic")]
        + [
            (f"a b{n}", json.dumps({"choices": t}) if len(t) > 1 else "".join(t))
            for n, t in enumerate(TAGS)
        ]
    ),
    "flags.csv": delimited(
        [("text", "toxic", "rude")]
        + [(f"a b{n}", int("toxic" in t), int("rude" in t)) for n, t in enumerate(TAGS)]
    ),
}


@pytest.mark.parametrize("name", SEVERAL)
def test_a_text_may_have_several_labels_or_none(tmp_path, name):
    file = write(tmp_path / name, SEVERAL[name])
    assert [row[1:] for row in texts_in(file)] == TAGS
    assert audited("text", file).manifest().task == "text_multi_label"


def test_a_comma_in_a_class_name_does_not_part_it(tmp_path):
    rows = [(text, f"{label}, other" if label == "food" else label) for text, label in ROWS]
    assert texts_in(write(tmp_path / "a.csv", delimited([HEADED[0], *rows]))) == rows


def test_a_semicolon_before_the_label_outweighs_a_first_word_that_recurs(tmp_path):
    rows = [(f"i feel {text}", label) for text, label in topical(30)]
    assert texts_in(write(tmp_path / "a.txt", "".join(f"{a};{b}\n" for a, b in rows))) == rows


@pytest.mark.parametrize(
    ("name", "first"), [("classes.txt", 0), ("classes.txt", 1), ("moods.txt", 0)]
)
def test_a_list_beside_the_data_names_its_ids(tmp_path, name, first):
    names = ["weather", "sport", "food"]
    write(tmp_path / name, "\n".join(names))
    write(tmp_path / "train.csv", delimited((names.index(own) + first, text) for text, own in ROWS))
    assert texts_in(tmp_path) == ROWS


@pytest.mark.parametrize("cells", ["{0},{0}##{1}", "{0}\t{1}"])
def test_paddlenlps_trees_give_each_level(tmp_path, cells):
    rows = [(text, own, own[:2]) for text, own in topical(30)]
    write(
        tmp_path / "label.txt", "\n".join({path for _, a, b in rows for path in (a, f"{a}##{b}")})
    )
    write(tmp_path / "train.txt", "".join(f"{t}\t{cells.format(a, b)}\n" for t, a, b in rows))
    assert texts_in(tmp_path) == [(text, a, f"{a}##{b}") for text, a, b in rows]


def test_classes_joined_by_an_unusual_sign_are_asked_about(tmp_path):
    rows = [
        (text, label + "&food" * (label == "sport" and n > 15))
        for n, (text, label) in enumerate(ROWS)
    ]
    file = write(tmp_path / "a.csv", delimited([HEADED[0], *rows]))
    with pytest.raises(UserError, match="--label-separator &"):
        texts_in(file)
    assert texts_in(file, label_separator="&")[-1][1:] == ("sport", "food")


def test_pairs_are_known_by_their_headings_and_else_asked_for(tmp_path):
    rows = [(text, f"of {text}", label) for text, label in ROWS]
    pairs = [(f"{a}{PAIR_MARK}{b}", label) for a, b, label in rows]
    assert (
        texts_in(write(tmp_path / "a.csv", delimited([("premise", "hypothesis", "label"), *rows])))
        == pairs
    )
    file = write(tmp_path / "a.csv", delimited([("left", "right", "label"), *rows]))
    with pytest.raises(UserError, match=r"left, right could each hold the texts.*--text-column"):
        texts_in(file)
    assert texts_in(file, text_column="left,right") == pairs


def test_a_column_is_found_by_its_exact_heading_before_a_like_one(tmp_path):
    rows = [("text", "label", "label*"), *((text, "old", label) for text, label in ROWS)]
    assert texts_in(write(tmp_path / "a.csv", delimited(rows)), label_column="label*") == ROWS


def test_the_audit_names_the_line_of_each_fault(tmp_path):
    lines = [b"text,label", *(f"{text},{label}".encode() for text, label in topical(120))]
    first, second = (text.encode() for text, _ in topical(2))
    lines += [b",food", b"caf\xe9 au lait,food", first + b",sport", b"one, two,food", b"no class,"]
    lines += [b"word " * 400 + b",food"]
    write(tmp_path / "train.csv", b"\n".join(lines))
    write(tmp_path / "test.csv", b"text,label\n%b!,sport\nsome rain,weather" % second.upper())
    audit = audited("text", tmp_path)
    assert not audit.blockers
    assert {(kind, file) for kind, file, _ in problems(audit)} >= {
        ("empty_text", "train.csv:122"),
        ("stray_byte", "train.csv:123"),
        ("conflicting_labels", "train.csv:124"),
        ("duplicate", "train.csv:124"),
        ("unreadable", "train.csv:125"),
        ("unlabelled", "train.csv:126"),
        ("leak", "train.csv:3"),
        ("cut_off", None),
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": 'text,label\n"open,x\n"b c",y\n'}, r"a\.csv:2: a quote"),
        (
            {"a.csv": delimited([("text", "topic", "intent"), *((*r, r[1]) for r in ROWS)])},
            "--label-column",
        ),
        ({"a.csv": FORMS["a.csv"], "b.csv": FORMS["a.csv"]}, "--label-file"),
        ({"a.txt": "".join(f"The {text}@{own}\n" for text, own in topical(30))}, "--delimiter"),
        (
            {"a.csv": delimited((own, f"Mon Apr {n}", n, t) for n, (t, own) in enumerate(ROWS))},
            "--text-column",
        ),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, files, message):
    for name, content in files.items():
        write(tmp_path / name, content)
    with pytest.raises(UserError, match=message):
        texts_in(tmp_path)


def test_a_quote_in_a_tsv_swallows_no_rows(tmp_path):
    rows = [('"unclosed start', "food"), *ROWS[:9], ('and an end"', "sport")]
    file = write(tmp_path / "a.tsv", "".join(f"{text}\t{label}\n" for text, label in rows))
    assert texts_in(file) == rows


def test_a_test_file_without_labels_is_passed_over_with_a_word(tmp_path):
    write(tmp_path / "train.csv", FORMS["a.csv"])
    write(
        tmp_path / "test.csv",
        delimited(
            [("id", "text", "site"), *((n, t, "ab"[n % 2]) for n, (t, _) in enumerate(ROWS))]
        ),
    )
    assert texts_in(tmp_path) == ROWS
    assert problems(audited("text", tmp_path), "unused") == [("unused", "test.csv", None)]


def test_captions_of_images_are_not_taken_for_text(tmp_path):
    rows = [(f"{number}.jpg", *row) for number, row in enumerate(ROWS)]
    file = write(tmp_path / "labels.csv", delimited([("image", "text", "label"), *rows]))
    assert recognised_task(tmp_path, file) == "classification"
    write_images(tmp_path, [row[0] for row in rows])
    assert recognised_task(tmp_path, None) == "classification"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I have not received my card, what can I do?", True),
        ("Ik heb mijn kaart niet ontvangen, wat is er aan de hand in de bank?", False),
        ("我还没有收到 the card", False),
    ],
)
def test_text_that_is_not_english_is_noticed(text, expected):
    assert is_english([text]) == expected


@pytest.mark.parametrize(
    ("classes", "settings", "solved_on", "frozen"),
    [
        (2, {"search.minutes": 5}, 0, []),
        (2, {"train.model": "xlm-roberta"}, 0, ["encoder.words"]),
        (12, {"search.minutes": 5}, 4000, ["encoder.words"]),
    ],
)
def test_a_workspace_for_few_classes_tunes_a_small_vocabulary_and_solves_no_head(
    tmp_path, classes, settings, solved_on, frozen
):
    rows = [(f"what about {text}", f"c{n % classes}") for n, (text, _) in enumerate(topical(120))]
    file = write(tmp_path / "a.csv", delimited([("text", "label"), *rows]))
    create_workspace(tmp_path / "work", str(file), settings, "auto")
    params = load_params(tmp_path / "work/params.yaml")
    assert params["train"].solve_head == solved_on
    assert list(params["train"].freeze) == frozen
    assert params["prune"].epochs is None, "or recovery would outlast the minutes"


@pytest.mark.parametrize(
    ("settings", "in_int8"), [({}, ["fast"]), ({"report.max_size_mb": 30}, ["base", "fast"])]
)
def test_base_for_few_texts_is_quantized_only_for_a_budget(tmp_path, settings, in_int8):
    file = write(tmp_path / "a.csv", delimited([("text", "label"), *topical(120)]))
    create_workspace(tmp_path / "work", str(file), settings, "auto", git=False)
    assert list(load_params(tmp_path / "work/params.yaml")["branches"].quantize) == in_int8


def test_an_earlier_releases_workspace_for_texts_gains_a_student_with_its_recipe(tmp_path):
    file = write(tmp_path / "a.csv", delimited([("text", "label"), *topical(120)]))
    work = tmp_path / "work"
    create_workspace(work, str(file), {}, "finetune", git=False)
    write(work / "params.yaml", (ROOT / "tests/stored/v1-tasks/text/params.yaml").read_text())
    update_workspace(work, str(file), {}, "auto", {})
    params = load_params(work / "params.yaml")
    assert params[params["branches"].prune["student"]].student == "cnn"
