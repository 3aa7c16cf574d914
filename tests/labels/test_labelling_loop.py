"""Samples are suggested, corrected in a labelling tool, and added to the data."""

import csv
import json
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import scenes
import sentences
from bundles import bundle_of
from learners import train_params, trained
from samples import COLOURS, colour_dataset, encoded, picture, run, write

from paddleline.cli.labelling import suggest
from paddleline.data.cache import open_cache
from paddleline.data.pack import digest_of
from paddleline.errors import UserError
from paddleline.labelling.suggest import most_useful
from paddleline.labels.part import labels_part
from paddleline.tasks.text.model.params import TrainParams
from paddleline.workspace.adding import add_batch
from paddleline.workspace.create import create_workspace
from paddleline.workspace.params import load_params
from stages import prepare, preprocess


def test_the_choice_is_of_doubtful_samples_that_are_unlike_each_other():
    random = np.random.default_rng(0)
    groups = np.repeat(range(4), 50)
    features = np.eye(4)[groups] + 0.02 * random.normal(size=(200, 4))
    doubts = np.array([0.9, 0.8, 0.8, 0.05])[groups]
    assert sorted(groups[most_useful(features, doubts, [["a"]] * 200, 3)]) == [0, 1, 2]
    classes = [["common"]] * 190 + [["rare"]] * 10
    assert most_useful(features, np.ones(200), classes, 200)[:10] == list(range(190, 200))
    assert len(set(most_useful(np.ones((20, 4)), np.ones(20), [[]] * 20, 5))) == 5


def finished_in_studio(folder, correct):
    """As Label Studio exports its tasks, once a person has accepted or changed each prediction."""
    tasks = json.loads((folder / "label-studio.json").read_text())
    controls = {own.get("name") for own in ElementTree.parse(folder / "label-studio.xml").getroot()}
    for task in tasks:
        (prediction,) = task["predictions"]
        assert all({own["from_name"], own["to_name"]} <= controls for own in prediction["result"])
        task["annotations"] = [{"result": correct(task), "was_cancelled": False}]
    return write(folder.parent / "downloads/project-1.json", json.dumps(tasks))


def prepared(workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    params = load_params(workspace / "params.yaml")
    out = workspace / "out"
    prepare.run(params["prepare"], out)
    inputs = params["prepare"].source, params["prepare"].added, out / "manifest.jsonl"
    preprocess.run(params["preprocess"], *inputs, out)
    return labels_part(params["prepare"].task).audit(params["prepare"]), open_cache(out / "cache")


@pytest.mark.pipeline
def test_images_go_through_a_corrected_table_and_join_class_folders(
    bundle, colours, tmp_path, monkeypatch
):
    heap = tmp_path / "heap"
    for number, tint in enumerate([*COLOURS.values()] * 3 + [(60, 60, 0), (0, 60, 60)]):
        write(heap / f"day {number % 2}/{number}.jpg", encoded(picture(("new", number), tint=tint)))
    known = colours.folder.parent / "data/red"
    write(heap / "broken.jpg", "?")
    said = run(
        "paddleline", "suggest", bundle, heap, known, "--count=9", "--out", tmp_path / "next"
    )
    assert "broken.jpg" in said.text
    assert run("paddleline", "check", tmp_path / "next", "--json").returncode == 0
    with (tmp_path / "next/labels.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 9
    copies = {(tmp_path / "next" / row["file"]).read_bytes() for row in rows}
    seen = {digest[:8] for digest in colours.train.digests() | colours.val.digests()}
    assert copies <= {file.read_bytes() for file in [*heap.rglob("*.jpg"), *known.iterdir()]}
    assert not seen & {digest_of(copy)[:8] for copy in copies}

    lines = [f"{row['file']},{'RED' if n else 'yellow'}\n" for n, row in enumerate(rows)]
    write(tmp_path / "next/labels.csv", "".join(["file,label\n", *lines]))
    work = tmp_path / "work"
    create_workspace(work, str(colour_dataset(tmp_path / "data", 6, (44, 32))), {}, git=False)
    batch = add_batch(work, tmp_path / "next", None)
    found, data = prepared(work, monkeypatch)
    assert found.counts() == {"blue": 6, "green": 6, "red": 14, "yellow": 1}
    assert data.info.classes == ["blue", "green", "red", "yellow"]
    assert (work / "data/added.dvc").exists()
    with pytest.raises(UserError, match=f"added already, as {batch}"):
        add_batch(work, tmp_path / "next", None)
    with pytest.raises(UserError):
        add_batch(work, heap / "broken.jpg", None)
    assert list(batch.parent.iterdir()) == [batch]


@pytest.mark.pipeline
def test_boxes_go_through_label_studio_and_join_a_voc_data_set(tmp_path, monkeypatch):
    made = scenes.scenes(40)
    source = scenes.voc(tmp_path / "data", made[:28])
    data = scenes.cached_boxes(source, tmp_path / "cache")
    model = trained(data, train_params("detection", epochs=8, evaluate_every=8))
    scenes.save_images(tmp_path / "heap", made[28:], "{file}")
    out = tmp_path / "next"
    suggest(bundle_of(model, data, tmp_path), [tmp_path / "heap"], out, 5, label_studio=True)
    guessed = scenes.audited(out)
    assert len(guessed.usable) == 5
    assert guessed.counts().total()

    truths = {scene.file: scene for scene in made}

    def correct(task):
        scene = truths[unquote(task["data"]["image"]).rpartition("/")[2]]
        results = task["predictions"][0]["result"]
        corners = [[own["value"][key] for key in "xy"] for own in results]
        expected = [box.corners[:2] for box in guessed.boxes[f"images/{scene.file}"]]
        in_pixels = np.reshape(corners, (-1, 2)) * scene.image.size / 100
        assert np.allclose(
            np.sort(in_pixels, 0), np.sort(np.reshape(expected, (-1, 2)), 0), atol=0.1
        )
        regions = enumerate(scenes.studio_regions(scene))
        return [size | {"id": str(number), "value": value} for number, (size, value) in regions]

    work = tmp_path / "work"
    create_workspace(work, str(source), {}, "finetune", git=False)
    add_batch(work, finished_in_studio(out, correct), out)
    found, cache = prepared(work, monkeypatch)
    added = {file.rpartition("/")[2]: own for file, own in found.boxes.items() if "added" in file}
    assert len(added) == 5
    for file, boxes in added.items():
        corrected = sorted((box.name, tuple(np.round(box.corners))) for box in boxes)
        assert corrected == sorted(truths[file].objects)
    assert len(cache.train) == len(data.train) + 5


@pytest.mark.pipeline
@pytest.mark.parametrize("task", ["text", "tagging"])
def test_texts_go_through_label_studio_and_join_their_table(tmp_path, monkeypatch, task):
    is_whole = task == "text"
    source = (sentences.topic_table if is_whole else sentences.span_records)(tmp_path / "data", 60)
    data = sentences.cached_texts(task, source, tmp_path / "cache")
    model = trained(data, TrainParams(weights=sentences.tiny_encoder(tmp_path), **sentences.QUICK))
    new = (sentences.topical if is_whole else sentences.tagged)(100)[60:]
    new = [(f"@you {text}", labels) for text, labels in new]  # which a spreadsheet would run
    heap = write(tmp_path / "heap.txt", "".join(f"{text}\n" for text, _ in new))
    out = tmp_path / "next"
    suggest(bundle_of(model, data, tmp_path), [heap], out, 12, label_studio=True)
    table = next(out.glob("labels.*"))
    guessed = sentences.audited(task, table)
    assert len(guessed.usable) == 12
    assert set(guessed.listing.texts.values()) <= {text for text, _ in new}

    work = tmp_path / "work"
    create_workspace(work, str(source), {}, "finetune", git=False)
    add_batch(work, finished_in_studio(out, lambda task: task["predictions"][0]["result"]), None)
    found, _ = prepared(work, monkeypatch)
    assert found.counts() == guessed.counts() + sentences.audited(task, source).counts()
