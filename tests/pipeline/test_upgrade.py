"""A workspace of the first release, installed from git history, comes forward with `sync`."""

import json
import sys
from functools import partial

import pytest
from imports import ROOT
from samples import colour_dataset, run
from workspaces import TINY, TWO_VARIANTS, path_without_ours, ran, set_params, summary, verbosely

RELEASE = "d4b08a2"
# Run by the release, it leaves the checkpoint of an interrupted second training.
INTERRUPTED = """
from pathlib import Path
from paddleline.config.params import load_params
from paddleline.data.cache import open_cache
from paddleline.training.fit import fit
from paddleline.training.start import starting_model

def stop(epoch):
    if epoch.number == 2:
        raise SystemExit

params = load_params(Path("params.yaml"))["train"]
data = open_cache(Path("results/preprocess/cache"))
folder = Path(".paddleline/checkpoints/base")
fit(starting_model(params, data.info), data, params.fit, [stop], checkpoints=folder)
"""


@pytest.mark.slow
def test_a_workspace_of_the_first_release_comes_forward(tmp_path):
    run(
        "git",
        "archive",
        "--output",
        tmp_path / "release.tar.gz",
        "--prefix=old/",
        RELEASE,
        cwd=ROOT,
    )
    run("uv", "venv", "--python", sys.executable, tmp_path / "env")
    requirement = f"paddleline[pipeline,cpu] @ {(tmp_path / 'release.tar.gz').as_uri()}"
    run("uv", "pip", "install", "--python", tmp_path / "env", requirement, cwd=tmp_path)
    released = partial(run, PATH=path_without_ours(tmp_path / "env/bin"), PYTHONPATH="")

    workspace = tmp_path / "work"
    unusual = {"train.label_smoothing": 0.05, "train.lr": 0.005, "train.augment.flip": 0.4}
    settings = TINY | TWO_VARIANTS | unusual
    later = {"export.runtime": settings.pop("export.runtime")}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    released("paddleline", "init", workspace, "--data", colour_dataset(tmp_path / "data"), *options)
    released("dvc", "repro", cwd=workspace)
    released("python", "-c", INTERRUPTED, cwd=workspace)
    predict = ("paddleline", "predict", "results/export/base-int8", "../data/red/0.jpg", "--json")
    answer = json.loads(released(*predict, cwd=workspace).stdout)
    before = summary(workspace)["variants"]["base"]

    assert json.loads(run(*predict, cwd=workspace).stdout) == answer
    assert "paddleline sync" in run("snakemake", "-n", cwd=workspace, status=None).text
    run("paddleline", "sync", cwd=workspace)
    assert "task: classification" in (workspace / "params.yaml").read_text()
    set_params(workspace, **later)
    assert not (workspace / "paddleline").exists()
    assert not (workspace / "library-edits").exists()
    assert "resuming after epoch 2" in verbosely(workspace, "snakemake")
    after = summary(workspace)["variants"]["base"]
    assert (after["top1"], after["macs"]) == (before["top1"], before["macs"])
    assert ran(workspace, "dvc") == set()
