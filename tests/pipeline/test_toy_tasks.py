"""What further tasks need of the core, shown by those in tests/toy_tasks. The core knows none."""

import json
from urllib.request import urlopen

import numpy as np
import pytest
from bundles import served
from imports import ROOT
from samples import run, write
from workspaces import ran, summary

pytestmark = pytest.mark.pipeline

SPLITS = ["train"] * 6 + ["val", "test"]
SETTINGS = [
    "benchmark.seconds=0.01",
    "benchmark.runtimes=[]",
    "branches.quantize=[pruned]",
    "branches.export=[base, pruned-int8]",
]


@pytest.fixture(autouse=True)
def with_toy_tasks(monkeypatch):
    monkeypatch.setenv("PADDLELINE_TASKS", str(ROOT / "tests/toy_tasks"))


def finished(folder, task, pairs, *settings):
    for number, (sample, answer) in enumerate(pairs):
        file = folder / f"data/{SPLITS[number % len(SPLITS)]}/{number}.{task}"
        write(file, json.dumps(np.asarray(sample).tolist()))
        write(file.with_suffix(".answer"), json.dumps(np.asarray(answer).tolist()))
    options = [f"--set={setting}" for setting in (*SETTINGS, *settings)]
    run("paddleline", "init", folder / "work", "--data", folder / "data", *options)
    assert "report" in ran(folder / "work", "dvc")
    return folder / "work"


def answer_to(work, task, number):
    """From the compressed bundle, by the command and by the server."""
    bundle, (file,) = work / "results/export/pruned-int8", work.parent.glob(f"*/*/{number}.{task}")
    printed = json.loads(run("paddleline", "predict", bundle, file, "--json").stdout)["answer"]
    with served(bundle, "--workers=1") as server:
        assert json.load(urlopen(f"{server.url}/predict", file.read_bytes()))["answer"] == printed
    return printed


@pytest.mark.slow
def test_an_error_in_millivolts_should_fall_and_is_trained_by_two_optimizers(tmp_path):
    random = np.random.default_rng(0)
    clean = np.sin(np.linspace(0, 6, 32) + random.uniform(0, 6, (480, 1)))
    noisy = clean + random.normal(0, 0.3, clean.shape)
    work = finished(tmp_path, "signals", zip(noisy, clean, strict=True), "report.min_accuracy=150")
    variants = summary(work)["variants"]
    assert all(50 < row["rmse"] < 150 for row in variants.values()), variants  # the noise is 300
    assert summary(work)["recommended"]
    curve = np.loadtxt(work / "results/train/plots/metrics/val/rmse.tsv", skiprows=1)[:, 1]
    assert variants["base"]["val_rmse"] == pytest.approx(curve.min(), rel=0.02)
    assert curve.max() > 1.2 * curve.min()
    assert np.abs(answer_to(work, "signals", 7) - clean[7]).mean() < 0.15
    for name in ("report/verdict.txt", "report/index.html", "export/base/README.md"):
        assert f"{variants['base']['rmse' if 'report' in name else 'val_rmse']:.4g} mV" in (
            (work / "results" / name).read_text()
        )

    bundle = (work / "results/export/base").rename(tmp_path / "good")
    run("dvc", "checkout", cwd=work)
    text = (work / "params.yaml").read_text()
    write(work / "params.yaml", text.replace("epochs: 30", "epochs: 1"))
    ran(work, "dvc")
    assert "reaches only" in summary(work)["ruled_out"]["base"]
    compare = "paddleline", "compare", bundle, work / "results/export/base", tmp_path / "data"
    assert "The new model is worse" in run(*compare, "--max-drop=1000").stdout
    assert "A regression" in run(*compare, "--max-drop=2", status=3).stdout


def test_the_splits_share_a_graph_and_a_batch_has_no_axis_for_its_nodes(tmp_path):
    random = np.random.default_rng(0)
    classes = random.integers(3, size=400)
    features = np.eye(8)[classes] + random.normal(0, 0.7, (400, 8))  # a node alone says little
    alike = [np.flatnonzero(classes == own) for own in classes]
    neighbours = [random.choice(own, random.integers(6, 15)).tolist() for own in alike]
    graph = {"features": features.tolist(), "neighbours": neighbours}
    write(tmp_path / "data/graph.json", json.dumps(graph))
    work = finished(tmp_path, "nodes", enumerate(classes))
    variants = summary(work)["variants"]
    assert all(row["top1"] > 0.9 for row in variants.values()), variants
    assert variants["pruned-int8"]["macs"] <= variants["base"]["macs"] / 2
    assert answer_to(work, "nodes", 7) == classes[7]


@pytest.mark.slow
def test_a_bundle_holds_two_networks_and_validation_runs_their_loop(tmp_path):
    numbers = np.random.default_rng(0).permutation(10_000)[:800]
    digits = numbers[:, None] // 10 ** np.arange(4) % 10
    work = finished(tmp_path, "reversal", zip(digits, digits[:, ::-1], strict=True))
    variants = summary(work)["variants"]
    assert all(row["errors"] < 0.1 for row in variants.values()), variants
    curve = np.loadtxt(work / "results/train/plots/metrics/val/errors.tsv", skiprows=1)[:, 1]
    assert curve[0] > 0.2
    assert variants["base"]["val_errors"] == pytest.approx(curve.min(), abs=0.02)
    assert answer_to(work, "reversal", 0) == digits[0, ::-1].tolist()
    sizes = {
        name: [file.stat().st_size for file in sorted(work.glob(f"results/export/{name}/*.onnx"))]
        for name in variants
    }
    assert len(sizes["base"]) == 2
    assert sum(sizes["base"]) == variants["base"]["size_bytes"]
    assert np.less(sizes["pruned-int8"], np.multiply(0.7, sizes["base"])).all()
