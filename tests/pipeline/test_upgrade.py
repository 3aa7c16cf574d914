"""Workspaces of earlier releases, installed from git history, come forward with `sync`."""

import json
import re
import shutil

import pytest
from imports import ROOT
from samples import colour_dataset, run, write
from workspaces import TINY, TWO_VARIANTS, installed, ran, set_params, summary, verbosely

pytestmark = pytest.mark.slow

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


def release(commit, folder):
    """`run` for it. Its files are in `folder / "old"`."""
    archive = folder / "release.tar.gz"
    run("git", "archive", "--output", archive, "--prefix=old/", commit, cwd=ROOT)
    shutil.unpack_archive(archive, folder)
    return installed(folder / "env", f"paddleline[pipeline,cpu] @ {archive.as_uri()}")


def test_a_workspace_of_the_first_release_comes_forward(tmp_path):
    released = release("d4b08a2", tmp_path)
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


def test_a_workspace_of_the_last_release_comes_forward_and_its_manuals_programs_run(tmp_path):
    released = release("549ac3f", tmp_path)
    settings = {key: own for key, own in (TINY | TWO_VARIANTS).items() if key != "export.runtime"}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    workspace, photos = tmp_path / "work", colour_dataset(tmp_path / "photos")
    released("paddleline", "init", workspace, "--data", photos, *options)
    released("dvc", "repro", cwd=workspace)
    before, text = summary(workspace)["variants"]["base"], (workspace / "params.yaml").read_text()
    edited = workspace / "paddleline/report/words.py"
    write(edited, edited.read_text() + "MINE = 1\n")

    run("paddleline", "sync", cwd=workspace)
    assert not (workspace / "paddleline").exists()
    assert "MINE = 1" in (workspace / "library-edits/report/words.py").read_text()
    remaining = iter((workspace / "params.yaml").read_text().splitlines())
    assert all(line in remaining for line in text.splitlines())
    assert "train" in ran(workspace, "snakemake")
    after = summary(workspace)["variants"]["base"]
    assert (after["top1"], after["macs"]) == (before["top1"], before["macs"])
    assert ran(workspace, "dvc") == set()

    for name in ("new.jpg", "work/a.jpg"):
        shutil.copy(photos / "red/0.jpg", tmp_path / name)
    samples = (
        "import numpy, PIL.Image; jpeg_bytes = open('a.jpg', 'rb').read()\n"
        "pil_image = PIL.Image.open('a.jpg'); rgb_array = numpy.array(pil_image)\n"
    )
    said = {}
    for page, folder, start in (
        ("docs/training.md", workspace, ""),
        ("docs/deployment.md", workspace, samples),
        ("README.md", tmp_path, ""),
        ("docs/pipeline.md", tmp_path, ""),
    ):
        (program,) = re.findall(r"(?s)```python\n(.*?)```", (tmp_path / "old" / page).read_text())
        said[page] = run("python", "-c", start + program, cwd=folder).stdout
    assert [line.split()[0] for line in said["docs/training.md"].splitlines()] == ["1", "2", "3"]
    assert "'labels': [{'name': 'red'" in said["README.md"]


def test_a_task_that_was_written_for_the_last_release_comes_forward_unchanged(tmp_path):
    released = release("549ac3f", tmp_path)
    for name, digits in {"low": "0 1 2", "high": "7 8 9"}.items():
        for number in range(40):
            write(tmp_path / f"data/{name}/{number}.seq", f"{digits} {' '.join(str(number))}")
    workspace = tmp_path / "work"
    options = [f"--set={key}={value}" for key, value in TWO_VARIANTS.items()]
    init = "paddleline", "init", workspace, "--data", tmp_path / "data", *options
    tasks = str(tmp_path / "old/tests/own_tasks")
    released(*init, PADDLELINE_TASKS=tasks)
    released("dvc", "repro", cwd=workspace, PADDLELINE_TASKS=tasks)
    run("paddleline", "sync", cwd=workspace)
    assert (workspace / "own_tasks/sequences/model/part.py").exists()
    assert "train" in ran(workspace, "dvc")
    assert summary(workspace)["variants"]["base"]["f1"] > 0.9
