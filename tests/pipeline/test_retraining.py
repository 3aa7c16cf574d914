"""The second week: a batch is added, and the shipped model is trained on."""

import json

import pytest
from samples import COLOURS, colour_dataset, encoded, picture, run, write
from workspaces import TWO_VARIANTS, contents, init, ran, summary

import paddleline
from paddleline.workspace.params import load_params

pytestmark = pytest.mark.pipeline


def test_retraining_carries_on_from_a_versioned_copy_of_the_shipped_model(tmp_path):
    only_base = TWO_VARIANTS | {"branches.quantize": [], "branches.export": ["base"]}
    work = init(tmp_path / "work", colour_dataset(tmp_path / "data"), **only_base)
    assert "no recommended model" in run("paddleline", "retrain", cwd=work, status=1).text
    ran(work, "snakemake")
    shipped, cold = contents(work / "results/models/base"), load_params(work / "params.yaml")
    for number, (name, tint) in enumerate([*COLOURS.items(), ("grey", (60, 60, 60))] * 4):
        write(tmp_path / f"batch/{name}/{number}.jpg", encoded(picture(number, tint=tint)))
    assert "new classes grey" in run("paddleline", "add", tmp_path / "batch", cwd=work).text

    said = run("paddleline", "retrain", cwd=work).text
    assert "New classes since data/previous: grey" in said
    assert contents(work / "data/previous") == shipped
    assert (work / "data/previous.dvc").exists()
    assert load_params(work / "params.yaml")["train"].epochs == 2
    assert load_params(work / "params.cold.yaml")["train"] == cold["train"]
    counts = json.loads((work / "results/prepare/audit.json").read_text())["counts"]
    assert counts == {**dict.fromkeys(COLOURS, 24), "grey": 4}
    assert summary(work)["variants"]["base"]["top1"] > 0.8


@pytest.mark.slow
def test_a_linear_probe_is_fitted_again_without_a_search(tmp_path):
    network = "mobilenetv3_small_100"
    settings = {
        "preprocess.size": 96, "preprocess.resize": 112, "review.network": "null",
        "search.networks": [network], "search.frozen": [network], "search.sizes": [64],
        "search.finalists": [], "search.teacher": "null",
        "branches.quantize": [], "branches.export": ["base"],
    }  # fmt: skip
    data = colour_dataset(tmp_path / "data", size=(160, 128))
    work = init(tmp_path / "work", data, "--recipe=cross_validated", **settings)
    assert "survey@base" in ran(work, "snakemake")
    photos = sorted(data.glob("*/1.jpg"))
    searched = paddleline.load(work / "results/recommended").predict(photos)

    said = run("paddleline", "retrain", cwd=work).text
    assert "train" in said
    assert not any(stage in said for stage in ("probe@", "survey@", "choose@"))
    again = paddleline.load(work / "results/recommended")
    assert (again.info.architecture, again.info.preprocessing.size) == (network, 64)
    for before, after in zip(searched, again.predict(photos), strict=True):
        assert after["labels"][0] == pytest.approx(before["labels"][0], abs=0.01)
