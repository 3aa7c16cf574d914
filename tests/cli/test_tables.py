"""Table in, table out; and no answer leaves part of its input out without saying so."""

import csv
import io
import json
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scenes
from bundles import served
from imports import ROOT
from samples import colour_dataset, run, write
from sentences import json_lines, tiny_encoder, topical
from workspaces import TINY, TWO_VARIANTS

import paddleline

STORED = ROOT / "tests/stored/v1-tasks"
TEXT = STORED / "text/bundle"
HEADER = ["id", "label", "body"]
ROWS = [
    ["007", "food", 'there was "soup",\nand bread'],
    ["-8", "weather", "rain and fog today"],
    ["9", "sport", "what about the tennis match"],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


TABLES = {
    "plain.csv": as_csv([HEADER, *ROWS]),
    "EXCEL.CSV": as_csv([["Tickets"], [], HEADER, ROWS[0], [], *ROWS[1:]], delimiter=";").encode(
        "utf-16"
    ),
    "tabs.tsv": "\ufeff" + as_csv([HEADER, *ROWS], delimiter="\t"),
    "lines.jsonl": json_lines(dict(zip(HEADER, row, strict=True)) for row in ROWS),
    "book.xlsx": as_xlsx([["Tickets"], HEADER, *ROWS]),
}


def printed_table(*arguments, status=0):
    done = run("paddleline", "predict", *arguments, "--csv", status=status)
    return list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.mark.parametrize("name", TABLES)
def test_each_row_keeps_its_columns_and_gets_one_answer(tmp_path, name):
    rows = printed_table(TEXT, write(tmp_path / name, TABLES[name]))
    assert [[row[key] for key in HEADER] for row in rows] == ROWS
    assert [row["prediction"] for row in rows] == [row[1] for row in ROWS]


def test_a_row_without_a_text_stays_in_its_place(tmp_path):
    table = write(tmp_path / "a.csv", "id,text,score\n1,,x\n2,rain and fog,y\n")
    first, second = printed_table(TEXT, table, status=1)
    assert (first["id"], first["prediction"], first["error"]) == ("1", "", "the text is empty")
    assert (second["score"], second["prediction"]) == ("y", "weather")
    assert float(second["new_score"]) > 0.5


@pytest.mark.parametrize(
    "text", ["text\nrain, and fog\nsoup\n", "rain and fog today\nsoup and bread\n"]
)
def test_a_table_may_have_one_column_and_no_header(tmp_path, text):
    answers = paddleline.load(TEXT).predict(write(tmp_path / "a.csv", text))
    assert [answer["labels"][0]["name"] for answer in answers] == ["weather", "food"]


def test_two_columns_of_texts_are_asked_about(tmp_path):
    table = write(tmp_path / "a.csv", "title,details\nrain and fog,soup and bread\n")
    assert "title, details" in run("paddleline", "predict", TEXT, table, status=1).stderr
    assert printed_table(TEXT, table, "--column=details")[0]["prediction"] == "food"


def test_a_table_of_paths_starts_at_its_own_folder(tmp_path):
    colour_dataset(tmp_path / "photos", per_class=1)
    table = write(tmp_path / "a.csv", "lot,photo\n1,photos/red/0.jpg\n2,photos\\blue\\0.jpg\n")
    rows = printed_table(STORED / "classification/bundle", table)
    assert [(row["lot"], row["prediction"]) for row in rows] == [("1", "red"), ("2", "blue")]


def test_a_data_frame_gets_an_answer_for_each_row():
    frame = pd.DataFrame(ROWS, columns=HEADER).assign(count=[1, 2, np.nan])
    answers = paddleline.load(TEXT).predict(frame)
    assert [answer["labels"][0]["name"] for answer in answers] == list(frame.label)
    assert answers[2]["row"] == dict(zip(HEADER, ROWS[2], strict=True)) | {"count": None}


@pytest.mark.pipeline
@pytest.mark.slow
@pytest.mark.parametrize("kind", ["texts", "images"])
def test_a_data_frame_is_trained_on(tmp_path, kind):
    settings = TINY | TWO_VARIANTS | {"branches.quantize": [], "branches.export": ["base"]}
    if kind == "texts":
        frame = pd.DataFrame(topical(240), columns=["subject", "label"]).assign(body="see the file")
        settings |= {"train.weights": tiny_encoder(tmp_path / "tiny"), "train.lr": 5e-3}
        settings |= {"prepare.text_column": "subject", "train.epochs": 8}
    else:
        files = sorted(colour_dataset(tmp_path / "photos").glob("*/*"))
        frame = pd.DataFrame({"path": files, "label": [file.parent.name for file in files]})
    model = paddleline.train(frame, tmp_path / "work", settings=settings).load()
    given = [answer["labels"][0]["name"] for answer in model.predict(frame)]
    assert (frame.label == given).mean() > 0.9


def test_a_text_past_the_bundles_size_is_truncated_and_one_that_fills_it_is_not():
    model = paddleline.load(TEXT)
    size = model.info.preprocessing.size
    full, over, far = model.predict(["rain " * (size - 2), "rain " * (size - 1), "rain " * 10**4])
    assert "truncated" not in full
    assert over["truncated"] is far["truncated"] is True
    done = run("paddleline", "predict", TEXT, "--text", "rain " * size, "--csv")
    assert "1 truncated" in done.stderr


def test_an_answer_with_more_objects_than_fit_is_truncated():
    model = paddleline.load(STORED / "detection/bundle")
    image = np.asarray(scenes.scenes(1)[0].image)
    assert "truncated" not in model.predict(image)[0]
    outputs = model.run([model.encode(image)])
    least = min(model.info.thresholds)
    for last, is_truncated in ((0.9, True), (0.9 * least, True), (0.3 * least, None)):
        outputs["scores"][:] = 0.9
        outputs["scores"][:, -5:] = last
        (answer,) = model.answers(outputs, samples=[model.encode(image)])
        assert answer.get("truncated") is is_truncated


def test_the_server_takes_a_text_as_predict_does(tmp_path):
    bundle, file = STORED / "tagging/bundle", write(tmp_path / "a.txt", "\ufeffthe Grace from Oslo")
    printed = json.loads(run("paddleline", "predict", bundle, file, "--json").stdout)
    with served(bundle, "--workers=1") as server:
        answer = json.load(urlopen(f"{server.url}/predict", file.read_bytes()))
        with pytest.raises(HTTPError) as refusal:
            urlopen(f"{server.url}/predict", b"the " * 250_001)
    assert refusal.value.code == 413
    bounds = [[(span["start"], span["end"]) for span in own["spans"]] for own in (answer, printed)]
    assert bounds[0] == bounds[1] == [(4, 9), (15, 19)]
