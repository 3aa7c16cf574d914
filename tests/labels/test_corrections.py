"""A table of corrections overlays the source, however it was saved."""

import pytest
from openpyxl import Workbook
from samples import colour_dataset, write
from workspaces import contents

from paddleline.errors import UserError
from paddleline.image_labels.params import ClassParams
from paddleline.labels.doubts import Doubt, write_doubts
from paddleline.tasks.classification.labels import PART

HEADING = "file,split,label,suggested,confidence,correction\n"
ROWS = """red/0.jpg,train,red,blue,0.9,blue
red/1.jpg,val,red,blue,0.8,
green/2.jpg,test,green,red,0.7,drop
"""


@pytest.fixture
def data(tmp_path):
    return colour_dataset(tmp_path / "data", 8)


def samples(data, corrections=None, **settings):
    if isinstance(corrections, str | bytes):
        corrections = write(data.parent / "corrections.csv", corrections)
    if corrections:
        settings["corrections"] = corrections
    manifest = PART.audit(ClassParams(source=data, **settings)).manifest()
    return {s.file: (s.split, [manifest.classes[i] for i in s.labels]) for s in manifest.samples}


def corrected(data):
    expected = samples(data)
    expected["red/0.jpg"] = (expected["red/0.jpg"][0], ["blue"])
    del expected["green/2.jpg"]
    return expected


@pytest.mark.parametrize(
    "text",
    [
        HEADING + ROWS,
        (HEADING + ROWS).replace(",", ";").replace("0.9", "0,9").replace("\n", "\r\n"),
        ("My fixes\n\n" + HEADING.title() + ",,,,,\n" + ROWS).encode("utf-8-sig"),
        (HEADING + ROWS.replace("0.9,blue", "0.9, Blue").replace("drop", "DROP")).encode("utf-16"),
        "file,label\nred\\0.jpg,blue\n./green/2.JPG,drop\n",
        "red/0.jpg\tblue\ngreen/2.jpg\tdrop\n",
        HEADING + ROWS + "red/0.jpg,train,blue,red,0.2,\ngone.jpg,train,red,blue,0.1,blue\n",
    ],
)
def test_labels_change_and_images_go_while_splits_and_the_source_stay(data, text):
    before = contents(data)
    assert samples(data, text) == corrected(data)
    assert contents(data) == before


def test_a_workbook_is_read_too(data, tmp_path):
    book = Workbook()
    for line in (HEADING + ROWS).splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "corrections.xlsx")
    assert samples(data, tmp_path / "corrections.xlsx") == corrected(data)


def test_names_that_a_spreadsheet_would_run_come_back_whole(data, tmp_path):
    (data / "red").rename(data / "=red")
    file = tmp_path / "suspects.csv"
    write_doubts(file, [Doubt("=red/0.jpg", "train", "=red", "blue", 1)])
    assert file.read_text().splitlines()[1] == "'=red/0.jpg,train,'=red,blue,1,"
    text = file.read_text().rstrip() + "blue\nblue/0.jpg,train,blue,red,1,'=red\n"
    found = samples(data, text)
    assert (found["=red/0.jpg"][1], found["blue/0.jpg"][1]) == (["blue"], ["=red"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEADING + "red/0.jpg,train,red,blue,1,bleu",
            ":2: there is no class bleu. Did you mean blue",
        ),
        (HEADING + "red/0.jpg,train,blue,blue,1,", ":2: the label is blue, but the data has red"),
        (HEADING + "red/0.jpg,train,red,blue,1,red|blue", "has one class"),
        (HEADING + ROWS + "red/0.jpg,train,red,blue,1,green", ":5: red/0.jpg has another"),
        (HEADING + "other/0.jpg,train,red,blue,1,blue", "not among the labelled files"),
        ("file,old,new\nred/0.jpg,red,blue", "needs a column with the heading correction"),
        (HEADING, "names no files"),
    ],
)
def test_what_could_be_misread_is_refused(data, text, message):
    with pytest.raises(UserError, match=message):
        samples(data, text)


def test_several_labels_or_none_can_be_given_to_a_multi_label_image(data):
    rows = (f"{file.parent.name}/{file.name},{file.parent.name}|any" for file in data.glob("*/*"))
    write(data / "labels.csv", "image,labels\n" + "\n".join(rows))
    found = samples(data, "file,correction\nred/0.jpg,blue|green\nred/1.jpg,(none)")
    assert (found["red/0.jpg"][1], found["red/1.jpg"][1]) == (["blue", "green"], [])


def test_declared_classes_fix_the_order_and_admit_new_ones(data):
    classes = ["Red", "pink", "green", "blue"]
    assert PART.audit(ClassParams(source=data, classes=classes)).classes == classes
    assert samples(data, "red/0.jpg,pink", classes=classes)["red/0.jpg"][1] == ["pink"]
    with pytest.raises(UserError, match="classes lacks blue"):
        samples(data, classes=classes[:3])
