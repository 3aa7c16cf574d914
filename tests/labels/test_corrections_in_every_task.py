"""A filled-in mistakes.csv changes the labels of texts, spans, boxes and masks."""

import csv
import json

import numpy as np
import outlined
import pytest
import scenes
import sentences
from imports import ROOT
from samples import run, write

from paddleline.errors import UserError

STORED = ROOT / "tests/stored/v1-tasks"


def table(folder, *rows, heading="file,label,correction"):
    return write(folder / "corrections.csv", "\n".join([heading, *rows]))


def by_file(audit):
    return {sample.entry.file: sample.entry for sample in audit.usable}


def test_texts_are_relabelled_and_dropped_and_none_changes_its_split(tmp_path):
    data = sentences.topic_table(tmp_path / "data")
    rows = "texts.csv:2,food,Sport", "texts.csv:3,sport,drop"
    before = by_file(sentences.audited("text", data))
    after = by_file(sentences.audited("text", data, corrections=table(tmp_path, *rows)))
    assert after["texts.csv:2"].labels == ("sport",)
    assert before.keys() - after.keys() == {"texts.csv:3"}
    assert all(own.split == before[file].split for file, own in after.items())


def test_spans_are_replaced_by_those_of_the_cell(tmp_path):
    text = "York met Grace in New York, and Grace left"
    records = [{"text": text, "label": [[32, 37, "place"]]}]
    records += [{"text": own, "label": spans} for own, spans in sentences.tagged(40)]
    data = write(tmp_path / "a.jsonl", sentences.json_lines(records))

    def spans(cell):
        audit = sentences.audited(
            "tagging", data, corrections=table(tmp_path, f"a.jsonl:1,,{cell}")
        )
        return audit.manifest().samples[0].labels

    assert spans("person: York|place: New York|person: Grace") == (
        (0, 4, 0),
        (18, 26, 1),
        (32, 37, 0),
    )
    assert spans("(none)") == ()
    with pytest.raises(UserError, match="'Oslo' is listed 1 times, but the text has it 0"):
        spans("place: Oslo")


def test_a_box_is_renamed_removed_or_added_by_its_place(tmp_path):
    made = scenes.scenes()
    data = scenes.coco(tmp_path / "data", made)
    files = sorted(scenes.audited(data).boxes, key=lambda file: int(file.split()[-1][:-4]))
    (first, first_box), (second, second_box) = made[0].objects
    (other,) = set(scenes.NAMES) - {first}
    rows = [
        f"{files[0]},{first},{' '.join(map(str, first_box))},{other}",
        f"{files[0]},{second},{' '.join(map(str, second_box))},(none)",
        f"{files[7]},(none),1 2 30 40,red",
        f"{files[1]},,,drop",
    ]
    corrections = table(tmp_path, *rows, heading="file,label,place,correction")
    audit = scenes.audited(data, corrections=corrections)
    boxes = {sample.file: audit.boxes[sample.file] for sample in audit.manifest().samples}
    assert [box[:2] for box in boxes[files[0]]] == [(other, first_box)]
    assert [box[:2] for box in boxes[files[7]]] == [("red", (1, 2, 30, 40))]
    assert files[1] not in boxes


def test_an_object_keeps_its_mask_under_its_new_class(tmp_path):
    data = outlined.labelme(tmp_path / "data", outlined.made())
    before = outlined.audited("instances", data)
    file = next(file for file, own in before.boxes.items() if len({box.name for box in own}) == 2)
    rows = f"{file},blue chip,(none)", f"{file},red,blue chip"
    after = outlined.audited("instances", data, corrections=table(tmp_path, *rows))
    assert [box.name for box in after.boxes[file]] == ["blue chip"]
    assert after.masks[file] == before.masks[file][1:]


def test_a_masks_class_is_replaced(tmp_path):
    data = outlined.indices(tmp_path / "data", outlined.made())
    before = outlined.audited("segmentation", data)
    file = next(file for file in before.masks if 2 in before.class_ids(file))
    corrections = table(tmp_path, f"{file},red,blue chip")
    after = outlined.audited("segmentation", data, corrections=corrections)
    np.testing.assert_array_equal(after.class_ids(file), before.class_ids(file).clip(max=1))


@pytest.mark.parametrize("task", ["text", "tagging", "detection"])
def test_taking_the_suggestions_of_evaluates_table_mends_planted_mistakes(tmp_path, task):
    if task == "detection":
        made = [own._replace(split="all") for own in scenes.scenes(16)]
        swapped = [(scenes.NAMES[name == "blue chip"], box) for name, box in made[0].objects]
        data = scenes.roboflow_voc(
            tmp_path / "data", [made[0]._replace(objects=swapped), *made[1:]]
        )
    else:
        rows = sentences.topical(30) if task == "text" else sentences.tagged(30)
        rows[0] = rows[0][0], "sport" if task == "text" else []
        records = ({"text": text, "label": label} for text, label in rows)
        data = write(tmp_path / "data/a.jsonl", sentences.json_lines(records))
    command = "paddleline", "evaluate", STORED / task / "bundle", data, "--json"
    before = json.loads(run(*command, "--out", tmp_path).stdout)
    with (tmp_path / "mistakes.csv").open() as file:
        mistakes = list(csv.DictReader(file))
    wrong = [own for own in mistakes if own["file"] in ("a.jsonl:1", "all/photo 0.jpg")]
    with (tmp_path / "mine.csv").open("w") as file:
        writer = csv.DictWriter(file, mistakes[0])
        writer.writeheader()
        writer.writerows(own | {"correction": own["suggested"]} for own in wrong)
    after = json.loads(run(*command, "--corrections", tmp_path / "mine.csv").stdout)
    assert after[after["metric"]] > before[before["metric"]]
