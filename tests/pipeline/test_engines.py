"""The whole graph under both engines."""

import json
import os
import re

import pytest
from safetensors.numpy import load_file
from samples import colour_dataset, run, write
from terminals import in_a_terminal
from workspaces import (
    ENGINES,
    IDENTITY,
    VARIANTS,
    commit,
    contents,
    copy_of,
    edit,
    git,
    init,
    library_copy,
    planned,
    ran,
    set_params,
    summary,
)

pytestmark = [pytest.mark.pipeline, pytest.mark.xdist_group("engines")]

STAGES = 21
PRUNED_BRANCH = {"prune@pruned", "quantize@pruned", "report"} | {
    f"{stage}@{variant}"
    for stage in ("export", "evaluate", "benchmark")
    for variant in ("pruned", "pruned-int8")
}


def new_workspace(folder):
    return init(folder, colour_dataset(folder / "photos"))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    workspace = new_workspace(tmp_path_factory.mktemp("my $work, 'space"))
    session = in_a_terminal("snakemake", "--cores", "8", cwd=workspace)
    assert session.status == 0, "\n".join(session.lines)
    return workspace, session


@pytest.fixture
def finished(first_run, tmp_path):
    return copy_of(first_run[0], tmp_path)


def test_snakemake_yields_four_measured_variants(first_run):
    workspace, session = first_run
    result = summary(workspace)
    base, pruned, int8, _ = (result["variants"][name] for name in VARIANTS)
    assert (result["split"], list(result["variants"])) == ("test", VARIANTS)
    assert base["top1"] > 0.9
    assert pruned["macs"] <= base["macs"] / 2
    assert pruned["params"] < base["params"]
    assert pruned["top1"] > 0.9
    # Cutting and refitting leave the head's bias alone, so only recovery can have moved it.
    before, after = (
        load_file(workspace / "results/models" / name / "model.safetensors")["fc.bias"]
        for name in ("base", "pruned")
    )
    assert (before != after).all()
    assert int8["size_bytes"] < base["size_bytes"] / 3
    assert int8["change_low"] < int8["change"] < int8["change_high"]
    assert f"Recommended: results/export/{result['recommended']}" in session.lines
    assert contents(workspace / "results/recommended") == contents(
        workspace / "results/export" / result["recommended"]
    )

    shipped = json.loads((workspace / "results/export/pruned-int8/bundle.json").read_text())
    assert [step["stage"] for step in shipped["lineage"]] == [
        "train",
        "prune",
        "quantize",
        "export",
    ]
    assert shipped["val"]["top1"] == result["variants"]["pruned-int8"]["val_top1"]

    photo = workspace / "photos/green/0.jpg"
    done = run("paddleline", "predict", workspace / int8["bundle"], photo, "--json")
    assert json.loads(done.stdout)["labels"][0]["name"] == "green"


def test_a_terminal_shows_a_line_for_each_stage_and_the_verdict_last(first_run):
    _, session = first_run
    assert len([line for line in session.lines if line.startswith("done ")]) == STAGES
    assert max(len(session.lines), session.written.count("\n")) <= 60
    assert session.lines[-1] == "Use it: paddleline predict results/recommended photo.jpg"
    assert "epoch 1/5" in (first_run[0] / ".paddleline/logs/train.log").read_text()


def test_evaluate_gives_the_pipelines_own_figure_on_its_test_split(first_run):
    workspace, _ = first_run
    command = "paddleline", "evaluate", "results/export/pruned-int8", "photos", "--json"
    result = json.loads(run(*command, "--split=unseen", cwd=workspace).stdout)
    own = json.loads((workspace / "results/evaluate/pruned-int8.json").read_text())["test"]
    for key in ("top1", "samples", "classes"):
        assert result[key] == own[key]


def test_benchmarks_run_alone_and_no_more_jobs_run_than_there_are_cores(first_run):
    running, most = set(), 0
    log = min(first_run[0].glob(".snakemake/log/*")).read_text()
    for started, ended in re.findall(r"(?m)^Job \d+: (\S+)|^Finished .*Rule: (\S+)\)", log):
        running = (running | {started.replace("@", "_")}) - {ended, ""}
        most = max(most, len(running))
        assert len(running) == 1 or not any(job.startswith("benchmark") for job in running)
    assert 0 < most <= summary(first_run[0])["hardware"]["cpus"]


def test_a_run_from_scratch_under_dvc_gives_the_same_bytes(first_run, tmp_path):
    second = new_workspace(tmp_path)
    assert len(ran(second, "dvc")) == STAGES
    for stage in ("prepare", "preprocess", "train", "models", "export", "evaluate", "review"):
        assert contents(second / "results" / stage) == contents(first_run[0] / "results" / stage)
    assert "Nothing to be done" in run("snakemake", "--cores", "8", cwd=second).text


def test_comments_touches_and_litter_rerun_nothing_under_either_engine(finished):
    write(finished / "params.yaml", "# a note\n" + (finished / "params.yaml").read_text())
    for name in ("photos/red/0.jpg", "stages/train.py", "dvc.yaml"):
        (finished / name).touch()
    for folder in ("photos/red", "results/code", "results/export", "results/export/base"):
        write(finished / folder / ".DS_Store", "litter")
    assert re.findall("Running stage '(.*)'", run("dvc", "repro", cwd=finished).text) == ["code"]
    assert "Nothing to be done" in run("snakemake", "--cores", "8", cwd=finished).text


def test_snakemake_spares_itself_dvcs_status_only_until_a_file_changes(finished):
    def asks_dvc():
        said = run("snakemake", "-n", cwd=finished, PYTHONPROFILEIMPORTTIME="1").text
        return "dvc.repo" in said

    assert asks_dvc() and not asks_dvc()
    (finished / "results/evaluate/base.json").unlink()
    assert planned(finished) == {"evaluate@base", "report"}
    assert ran(finished, "snakemake") == set()
    assert not asks_dvc()
    (finished / "photos/red/0.jpg").unlink()
    assert "prepare" in planned(finished)


def test_a_new_budget_reruns_the_pruned_branch_and_the_old_one_comes_from_the_cache(finished):
    before = contents(finished / "results")
    set_params(finished, **{"prune.macs": 0.3})
    assert ran(finished, "snakemake") == PRUNED_BRANCH
    variants = summary(finished)["variants"]
    assert variants["pruned"]["macs"] <= 0.3 * variants["base"]["macs"]
    set_params(finished, **{"prune.macs": 0.5})
    assert ran(finished, "dvc") == set()
    assert contents(finished / "results") == before


@pytest.fixture
def library(tmp_path, monkeypatch):
    """The installed one, from here on."""
    monkeypatch.setenv("PYTHONPATH", str(library_copy(tmp_path / "installed")))
    return tmp_path / "installed/paddleline"


def kinds(stages):
    return {stage.partition("@")[0] for stage in stages}


def test_snakemake_plans_just_what_an_edit_of_the_installed_library_affects(finished, library):
    assert planned(finished) == set()
    edit(library / "tasks/detection/model/losses.py")
    assert planned(finished) == set()
    edit(library / "report/page.py")
    assert planned(finished) == {"report"}
    edit(library / "tasks/classification/model/objective.py")
    from_train = set("train profile prune quantize export evaluate benchmark review report".split())
    assert kinds(planned(finished)) == from_train
    edit(library / "vision/images/decode.py")
    assert kinds(planned(finished)) == from_train | {"prepare", "preprocess"}


@pytest.mark.parametrize("engine", ENGINES)
def test_an_upgrade_reruns_just_the_stages_whose_code_changed(finished, library, engine):
    for name in ("report/page.py", "tasks/classification/labels.py", "vision/clips/files.py"):
        edit(library / name)
    loss = library / "tasks/classification/model/objective.py"
    write(loss, loss.read_text() + "# A comment changes nothing.\n")
    assert ran(finished, engine) == {"prepare", "report"}


def test_a_stage_that_is_run_alone_does_not_file_new_code_under_the_old_hash(finished, library):
    edit(library / "report/page.py")
    alone = "dvc", "repro", "--force", "--single-item", "report"
    assert "`dvc repro code`" in run(*alone, cwd=finished, status=None).text
    run("dvc", "repro", "code", cwd=finished)
    run(*alone, cwd=finished)


def test_branches_can_be_removed_and_added(finished):
    branches = {"prune": {"tiny": "prune_tiny"}, "quantize": [], "export": ["base", "tiny"]}
    set_params(finished, branches=branches | {"scaling": []}, prune_tiny={"macs": 0.2, "epochs": 0})
    stages = ("prune", "export", "evaluate", "benchmark")
    assert ran(finished, "dvc") == {"report", *(f"{stage}@tiny" for stage in stages)}
    assert list(summary(finished)["variants"]) == ["base", "tiny"]
    assert set(os.listdir(finished / "results/export")) == {"base", "tiny"}


@pytest.mark.slow
def test_a_variant_that_is_not_exported_leaves_no_bundle_and_takes_no_work(finished):
    before = contents(finished / "results")
    set_params(finished, **{"branches.export": ["base", "base-int8"]})
    said = run("paddleline", "doctor", cwd=finished, status=1).stdout
    assert "results/export/pruned-int8" in said
    assert ran(finished, "snakemake") == {"report"}
    assert set(os.listdir(finished / "results/export")) == {"base", "base-int8"}
    assert not (finished / "results/models/pruned/model.json").exists()
    assert summary(finished)["recommended"] in ("base", "base-int8")
    run("paddleline", "doctor", cwd=finished)
    set_params(finished, **{"branches.export": VARIANTS})
    assert ran(finished, "dvc") == set()
    assert contents(finished / "results") == before


def test_edits_to_the_suspects_are_kept_when_the_file_is_restored(finished):
    suspects = finished / "results/review/suspects.csv"
    edited = suspects.read_text() + "red/0.jpg,train,red,blue,1,blue\n"
    suspects.unlink()
    write(suspects, edited)
    assert ran(finished, "snakemake", "review") == set()
    assert [copy.read_text() for copy in finished.glob("suspects-edited-*.csv")] == [edited]


@pytest.mark.slow
def test_existing_weights_go_straight_to_compression_with_unlabelled_calibration(
    first_run, tmp_path
):
    settings = {
        "prepare.splits.draw": False,
        "train.epochs": 0,
        "train.weights": first_run[0] / "results/models/base",
        "quantize.calibration": colour_dataset(tmp_path / "unlabelled", 3, (50, 50)),
    }
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "photos", 6), **settings)
    assert "cannot recover" in run("dvc", "repro", cwd=workspace).text
    base = "results/export/base/model.onnx"
    assert (workspace / base).read_bytes() == (first_run[0] / base).read_bytes()
    assert summary(workspace)["variants"]["base-int8"]["top1"] > 0.9


def make_up_latencies(workspace, base_ms):
    """Replace the profile's timings with ones in proportion to the MACs."""
    file = workspace / "results/profile/latency.json"
    profile = json.loads(file.read_text())
    base_macs = profile["measurements"][0]["costs"][0]
    for row in profile["measurements"]:
        row["latency_ms"] = dict.fromkeys(row["latency_ms"], base_ms * row["costs"][0] / base_macs)
    file.unlink()  # it may be a link into the cache
    write(file, json.dumps(profile))
    run("dvc", "commit", "--force", "profile", cwd=workspace)


@pytest.mark.slow
def test_retrieval_on_two_processes_goes_through_every_stage_to_a_latency_budget(tmp_path):
    settings = {
        "train.task": "retrieval",
        "train.processes": 2,
        "profile.models": 6,
        "prune.latency_ms": 3,
        "quantize.method": "qat",
        "quantize.epochs": 1,
        "branches.quantize": "[pruned]",
        "branches.export": "[base, pruned-int8]",
    }
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "photos"), **settings)
    ran(workspace, "snakemake", "profile")
    make_up_latencies(workspace, base_ms=10)
    ran(workspace, "snakemake")
    variants = summary(workspace)["variants"]
    assert 0.15 < variants["pruned-int8"]["macs"] / variants["base"]["macs"] <= 0.3
    assert variants["pruned-int8"]["recall1"] > 0.8


@pytest.mark.slow
def test_training_is_timed_on_one_and_two_devices(finished):
    set_params(finished, **{"branches.scaling": ["base"], "scaling": {"devices": 2, "seconds": 1}})
    assert ran(finished, "snakemake") == {"scaling@base", "report"}
    runs = json.loads((finished / "results/benchmark/base.scaling.json").read_text())["runs"]
    one, two = (timing for timing in runs if timing["precision"] == "fp32")
    assert (one["devices"], one["efficiency"], two["devices"]) == (1, 1, 2)
    gain = two["images_per_second"] / one["images_per_second"]
    assert two["efficiency"] == pytest.approx(gain / 2)
    assert "Scaling efficiency" in (finished / "results/report/index.html").read_text()


def test_a_clone_that_pulls_reruns_nothing(finished, tmp_path):
    run("dvc", "remote", "add", "--default", "store", tmp_path / "remote", cwd=finished)
    run("dvc", "add", "photos", cwd=finished)
    run("dvc", "push", cwd=finished)
    commit(finished)
    git(tmp_path, "clone", finished, "clone")
    run("dvc", "pull", cwd=tmp_path / "clone")
    assert "Nothing to be done" in run("snakemake", "--cores", "8", cwd=tmp_path / "clone").text
    assert ran(tmp_path / "clone", "dvc") == set()
    assert contents(tmp_path / "clone/results") == contents(finished / "results")


def test_experiments_metrics_and_plots_work(finished):
    commit(finished)
    run("dvc", "exp", "run", "-S", "branches.export=[base,pruned]", cwd=finished, **IDENTITY)
    assert list(summary(finished)["variants"]) == ["base", "pruned"]
    assert "variants.base-int8.top1" in run("dvc", "metrics", "diff", cwd=finished).stdout
    run("dvc", "plots", "show", cwd=finished)
    page = (finished / "dvc_plots/index.html").read_text()
    assert '"top1"' in page
    assert '"loss"' in page


def test_snakemakes_graph_and_report_work(finished):
    assert "quantize_pruned" in run("snakemake", "--dag", cwd=finished).stdout
    run("snakemake", "--report", "report.html", cwd=finished)
    page = (finished / "report.html").read_text()
    assert "summary.json" in page
    assert "index.html" in page


def test_snakemake_refuses_config_and_bad_params_before_any_stage(finished):
    done = run("snakemake", "--cores", "8", "--config", "epochs=1", cwd=finished, status=None)
    assert "dvc exp run -S" in done.text
    set_params(finished, **{"train.epochs": 1, "report.max_dorp": 0})
    for command in (("snakemake", "--cores", "8"), ("dvc", "repro")):
        done = run(*command, cwd=finished, status=None)
        assert "Did you mean report.max_drop?" in done.text
        assert "done   train" not in done.text
        assert "Traceback" not in done.text
