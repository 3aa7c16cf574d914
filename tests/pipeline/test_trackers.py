"""From `init` straight to an experiment, whose report and trackers follow the shipped model."""

import csv
import io

import pytest
from browsers import chromium, needs_chromium, quiet_page
from playwright.sync_api import expect
from reports import assert_gives_reasons
from samples import colour_dataset, run, write
from workspaces import git, init, summary

from paddleline.models.metric import ACCURACY
from paddleline.report.charts import curve
from paddleline.report.results import Results

pytestmark = [pytest.mark.pipeline, pytest.mark.xdist_group("trackers")]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Only its pruned variant is small enough. git knows no user here."""
    folder = tmp_path_factory.mktemp("tracked")
    write(folder / "work/notes.txt", "private")
    settings = {"branches.quantize": [], "branches.export": ["base", "pruned"], "prune.epochs": 3}
    settings |= {"report.goal": "most_accurate", "report.max_size_mb": 0.9}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
        work = init(folder / "work", colour_dataset(folder / "data"), **settings)
        run("dvc", "exp", "run", cwd=work)
    assert summary(work)["recommended"] == "pruned"
    return work


def test_the_first_commit_has_only_our_files_and_an_experiment_has_few_metrics(workspace):
    committed = git(workspace, "ls-tree", "--name-only", "HEAD").stdout.split()
    assert "params.yaml" in committed
    assert "notes.txt" not in committed
    shown = run("dvc", "exp", "show", "--csv", cwd=workspace).stdout
    row = list(csv.DictReader(io.StringIO(shown)))[-1]
    assert row["recommended"] == "pruned"
    assert len(row) < 100


@needs_chromium
def test_the_report_shows_the_curves_of_the_model_that_ships(workspace):
    losses = Results(workspace / "results").curves("pruned", "top1")["train loss"]
    assert list(losses) == [1, 2, 3]  # base had five epochs
    with chromium() as browser, quiet_page(browser) as page:
        page.goto((workspace / "results/report/index.html").as_uri())
        expect(page.locator("#training")).to_contain_text("the curves of pruned")
        shown = page.get_by_alt_text("train loss by epoch").get_attribute("src")
        assert shown == curve("train loss", ACCURACY, losses)
        assert_gives_reasons(page, summary(workspace))


def test_tensorboard_and_mlflow_read_the_curves_and_the_verdict(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow import MlflowClient
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    uri = f"sqlite:///{tmp_path}/mlflow.db"
    command = "paddleline", "track", workspace, "--tensorboard=board", "--name=first"
    run(*command, f"--mlflow={uri}", cwd=tmp_path)
    assert "has a run already" in run(*command, cwd=tmp_path, status=1).stderr
    table = (workspace / "results/train/plots/metrics/train/loss.tsv").read_text().splitlines()
    losses = pytest.approx([float(row.split()[1]) for row in table[1:]])
    latency = pytest.approx(summary(workspace)["variants"]["pruned"]["latency_ms"])

    board = EventAccumulator(str(tmp_path / "board/first")).Reload()
    assert [own.value for own in board.Scalars("base/train/loss")] == losses
    assert board.Scalars("latency_ms")[0].value == latency
    assert b"Recommended" in board.Tensors("verdict/text_summary")[0].tensor_proto.string_val[0]

    client = MlflowClient(uri)
    (found,) = client.search_runs([client.get_experiment_by_name("work").experiment_id])
    id_ = found.info.run_id
    assert [own.value for own in client.get_metric_history(id_, "base/train/loss")] == losses
    assert (found.data.tags["recommended"], found.data.metrics["latency_ms"]) == ("pruned", latency)
    assert found.data.params["prune.epochs"] == "3"
    assert "report/index.html" in [own.path for own in client.list_artifacts(id_, "report")]
