"""`evaluate`, `compare` and `benchmark`, against `predict` and scikit-learn."""

import csv
import json
import shutil

import numpy as np
import pytest
import scenes
from bundles import bundle_of
from imports import ROOT
from networks import model_for
from samples import COLOURS, colour_dataset, encoded, picture, run, write
from sklearn.metrics import accuracy_score, recall_score

import paddleline
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.fit import fit

pytestmark = pytest.mark.xdist_group("scoring")


@pytest.fixture(scope="module")
def bundles(colours, tmp_path_factory):
    """One network under several names for its outputs."""
    model = model_for(colours)
    fit(model, colours, FitParams(epochs=4, batch_size=8))
    namings = {
        "right": ["blue", "green", "red"],
        "swapped": ["blue", "red", "green"],
        "renamed": ["blue", "green", "crimson"],
    }
    made = {}
    for name, classes in namings.items():
        own = model.with_weights(model.weights(), classes=classes)
        made[name] = bundle_of(own, colours, tmp_path_factory.mktemp(name))
    return made


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """Faint tints, so that some answers are wrong. The names sort in another order."""
    folder = tmp_path_factory.mktemp("fresh")
    for name, tint in zip(("blue", "green", "Red"), COLOURS.values(), strict=True):
        for i in range(25):
            faint = tuple(40 + (value - 40) * (i % 5) // 4 for value in tint)
            write(folder / name / f"{i}.jpg", encoded(picture(("new", name, i), tint=faint)))
    return folder


def printed(*command, status=0):
    return json.loads(run("paddleline", *command, "--json", status=status).stdout)


def labels_and_answers(bundle, folder):
    files = sorted(folder.glob("*/*.jpg"))
    answers = [own["labels"][0]["name"] for own in paddleline.load(bundle).predict(files)]
    names = [file.relative_to(folder).as_posix() for file in files]
    return names, [file.parent.name.lower() for file in files], answers


def test_evaluate_matches_classes_by_name_and_lists_every_mistake(bundles, fresh, tmp_path):
    files, labels, answers = labels_and_answers(bundles["right"], fresh)
    result = printed("evaluate", bundles["right"], fresh, "--out", tmp_path)
    assert (result["metric"], result["samples"], result["trained_on"]) == ("top1", 75, [])
    assert 0.5 < result["top1"] == accuracy_score(labels, answers) < 1
    with (tmp_path / "mistakes.csv").open() as file:
        listed = {(row["file"], row["label"], row["suggested"]) for row in csv.DictReader(file)}
    assert listed == {row for row in zip(files, labels, answers, strict=True) if row[1] != row[2]}
    assert f"{result['top1']:.1%} top-1" in (tmp_path / "index.html").read_text()


def test_evaluate_names_new_and_absent_classes_and_images_that_were_trained_on(bundles, tmp_path):
    data = colour_dataset(tmp_path / "data")  # the very files that the model was made from
    (data / "blue").rename(data / "navy")
    result = printed("evaluate", bundles["right"], data)
    assert (result["new_classes"], result["left_out"]) == (["navy"], 20)
    assert (result["absent_classes"], result["samples"]) == (["blue"], 40)
    counts = [len(result["trained_on"]), len(result["validated_on"]), result["unseen"]["samples"]]
    assert sum(counts) == 40
    assert counts[0] > 20 and all(counts)
    said = run("paddleline", "evaluate", bundles["right"], data, cwd=tmp_path).text
    assert "New classes, which the model lacks: navy. Their 20 images are left out." in said
    assert f"trained on {counts[0]} of these images" in said
    assert (tmp_path / "paddleline-evaluation/index.html").exists()


def test_evaluate_takes_the_given_test_split_even_of_one_class(bundles, fresh, tmp_path):
    shutil.copytree(fresh, tmp_path / "train")
    shutil.copytree(fresh / "green", tmp_path / "test/green")
    assert printed("evaluate", bundles["right"], tmp_path)["samples"] == 25
    assert printed("evaluate", bundles["right"], tmp_path, "--split=all")["samples"] == 100


def test_data_with_no_class_in_common_is_refused(bundles, fresh, tmp_path):
    for old, new in (("blue", "cat"), ("green", "dog")):
        shutil.copytree(fresh / old, tmp_path / new)
    said = run("paddleline", "evaluate", bundles["right"], tmp_path, status=1).stderr
    assert "The data has cat, dog" in said
    assert "has blue, green, red" in said


def test_a_bundle_does_not_differ_from_itself(bundles, fresh):
    result = printed("compare", bundles["right"], bundles["right"], fresh)
    assert result["change_low"] < result["change"] == 0 < result["change_high"]
    assert (result["fixed"], result["broken"], result["regression"]) == ([], [], False)


def test_compare_gives_new_minus_old_and_fails_only_on_a_real_regression(bundles, fresh):
    old, new = bundles["right"], bundles["swapped"]
    files, labels, before = labels_and_answers(old, fresh)
    _, _, after = labels_and_answers(new, fresh)
    result = printed("compare", old, new, fresh, status=3)
    change = accuracy_score(labels, after) - accuracy_score(labels, before)
    assert result["change"] == pytest.approx(change)
    assert result["change_high"] < 0
    rows = list(zip(files, labels, before, after, strict=True))
    assert result["broken"] == [file for file, label, was, now in rows if was == label != now]
    assert result["fixed"] == [file for file, label, was, now in rows if now == label != was]
    recalls = [result["classes"][name]["new"] for name in COLOURS]
    assert recalls == list(recall_score(labels, after, average=None))
    assert "better, beyond chance" in run("paddleline", "compare", new, old, fresh).stdout
    run("paddleline", "compare", old, new, fresh, "--max-drop=0.9")


def test_losing_a_class_is_a_regression(bundles, fresh):
    result = printed("compare", bundles["right"], bundles["renamed"], fresh, status=3)
    assert (result["lost_classes"], result["samples"], result["change"]) == (["Red"], 50, 0)


def test_benchmark_gives_each_bundle_one_latency(bundles):
    paths = [str(bundles["right"]), str(bundles["swapped"])]
    result = printed("benchmark", *paths, "--seconds=0.01", "--runtime=onnxruntime")
    first, second = result["bundles"]
    assert [first["bundle"], second["bundle"], first["speedup"]] == [*paths, 1]
    assert second["latency_ms"] == pytest.approx(first["latency_ms"] / second["speedup"])
    one_by_one = second["runtimes"]["onnxruntime"]["throughput"][0]
    assert one_by_one["images_per_second"] == pytest.approx(1000 / second["latency_ms"])


def test_compare_leaves_out_what_either_model_was_trained_on(bundles, colours, tmp_path):
    data = colour_dataset(tmp_path, per_class=25)
    result = printed("compare", bundles["right"], bundles["right"], data)
    assert result["trained_on"] == {"old": len(colours.train), "new": len(colours.train)}
    assert result["samples"] == 75 - len(colours.train)


def test_compare_gates_on_what_the_thresholds_let_through(tmp_path):
    old = ROOT / "tests/stored/v1-tasks/detection/bundle"
    new = shutil.copytree(old, tmp_path / "new")
    document = json.loads((new / "bundle.json").read_text())
    document["model"]["thresholds"][1] = 0.99
    write(new / "bundle.json", json.dumps(document))
    made = scenes.scenes(40, sizes=((96, 66),))
    data = scenes.roboflow_voc(tmp_path / "data", [own._replace(split="all") for own in made])
    result = printed("compare", old, new, data, status=3)
    assert result["change"] == 0
    assert [(own["class"], own["new"]) for own in result["worse_classes"]] == [("red", 0)]
    assert not printed("compare", new, old, data)["regression"]


def test_a_class_that_is_missed_more_often_is_a_regression_unless_that_is_chance():
    from paddleline.models.metric import Tally
    from paddleline.report.comparison import class_regressions

    def tally(missed):
        found = np.arange(300) >= missed
        return {"defect": Tally(found, found, np.ones(300))}

    (worse,) = class_regressions(tally(52), tally(73), 0)
    assert (worse["old"], worse["new"]) == pytest.approx((248 / 300, 227 / 300))
    assert not class_regressions(tally(52), tally(55), 0)
    assert not class_regressions(tally(52), tally(73), 0.05)
