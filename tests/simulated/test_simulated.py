"""The accelerator's path, on devices that are not the CPU but compute as it does."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from cases import CASES, GANS, TASKS
from safetensors.numpy import load_file
from samples import environment, relative_error, run
from workspaces import init, summary

from paddleline.config.stored import read_json
from paddleline.training.recipe import read_recipe
from paddleline.workspace.trial import tasks_with_trials, trial_settings

pytestmark = pytest.mark.pipeline

HERE = Path(__file__).parent
IN_CI = ["detection", "segmentation", "tagging", "generation"]  # whose losses differ the most
EVERY_CASE = [
    pytest.param(IN_CI, id="some"),
    pytest.param(
        [case for case in CASES if case not in IN_CI], id="others", marks=pytest.mark.slow
    ),
]
# SGD, as Adam would blow up the rounding errors of gradients that are 0 in theory.
PLAIN = {"train.optimizer": "momentum", "train.lr": 0.05, "train.head_lr": 0.05, "train.adapt": []}
TINY_VIT = {
    "train.model": "ViT_small_patch16_224",
    "train.model_options": {"width": 32, "depth": 3, "heads": 2},
    "train.relative_lr": True,
}


def fit_command(task, out, settings):
    return [sys.executable, HERE / "fit_trial.py", task, out, json.dumps(settings)]


def difference(folder, first, second):
    ours, theirs = (load_file(folder / name / "model.safetensors") for name in (first, second))
    return max(relative_error(ours[key] + 0.01, theirs[key] + 0.01) for key in ours)


def epochs(text):
    return [line for line in text.splitlines() if line.startswith("epoch")]


def test_the_simulated_cases_cover_every_task():
    assert sorted(tasks_with_trials()) == TASKS


@pytest.mark.parametrize("task", TASKS)
def test_a_task_goes_from_files_to_a_bundle_on_a_simulated_device(simulated, task, tmp_path):
    done = run("paddleline", "doctor", "--gpu", "--task", task, cwd=tmp_path, **simulated(1))
    cells = [[cell.strip() for cell in line.split("|")] for line in done.stdout.splitlines()]
    rows = {row[2]: row[3:5] for row in cells if row[1:2] == [task]}
    assert rows["export from sim:0"][0] == rows["running in paddle"][0] == "ok"
    assert float(rows["training on sim:0"][1]) < 1e-5  # against the CPU's losses


@pytest.mark.parametrize("cases", EVERY_CASE)
def test_the_host_waits_for_a_simulated_device_only_for_the_loss_scale(simulated, cases, tmp_path):
    run(sys.executable, HERE / "waits.py", *cases, cwd=tmp_path, **simulated(1))
    waits = read_json(tmp_path / "waits.json")
    assert {case: own["float"] for case, own in waits.items()} == {case: [] for case in cases}
    updates = {case: 2 if case in GANS else 1 for case in cases}
    assert {case: len(own["fp16"]) for case, own in waits.items()} == updates


@pytest.mark.parametrize("cases", EVERY_CASE)
def test_simulated_ranks_and_accumulation_give_one_gradient(simulated, cases, tmp_path):
    launch = sys.executable, "-m", "paddle.distributed.launch", "--host=127.0.0.1"
    run(*launch, "--devices=0,1,2,3", HERE / "gradients.py", *cases, cwd=tmp_path, **simulated(4))
    errors = read_json(tmp_path / "errors.json")
    assert {case: len(ways) for case, ways in errors.items()} == dict.fromkeys(cases, 4)
    assert all(e < 1e-4 for ways in errors.values() for own in ways.values() for e in own), errors


@pytest.mark.parametrize(
    "task", [pytest.param(t, marks=() if t == "detection" else pytest.mark.slow) for t in TASKS]
)
def test_a_tasks_defaults_keep_eight_simulated_devices_busy(simulated, task, tmp_path):
    run(sys.executable, HERE / "sharing.py", task, cwd=tmp_path, **simulated(8))
    processes = read_json(tmp_path / "processes.json")
    assert sum(processes.values()) == 8, processes


@pytest.mark.slow
def test_a_batch_too_large_for_a_simulated_device_is_taken_in_parts(simulated, tmp_path):
    settings = {"train.batch_size": 24, "train.epochs": 1, "train.adapt": ["batch_size"]}
    small = simulated(1) | {"SIM_MEGABYTES": "40"}
    unadapted = fit_command("classification", "none", settings | {"train.adapt": []})
    assert "Raise train.accumulate" in run(*unadapted, cwd=tmp_path, status=1, **small).text
    run(*fit_command("classification", "first", settings), cwd=tmp_path, **small)
    # With more memory, only the cached probe can give the same answer.
    run(*fit_command("classification", "second", settings), cwd=tmp_path, **simulated(1))
    first, second = (read_recipe(tmp_path / name) for name in ("first", "second"))
    assert first.accumulate == second.accumulate > 1


@pytest.mark.parametrize(
    ("task", "settings", "devices"),
    [
        ("tagging", {"train.clip.norm": 0.5, "train.ema": 0.9, "train.batch_size": 11}, 2),
        pytest.param("classification", TINY_VIT, 2, marks=pytest.mark.slow),
        pytest.param("tagging", {}, 4, marks=pytest.mark.slow),  # two pipelines
    ],
)
def test_two_simulated_pipeline_stages_reach_the_weights_of_one_process(
    simulated, task, settings, devices, tmp_path
):
    options = {"cwd": tmp_path, **simulated(devices)}
    staged = {"train.pipeline_stages": 2, "train.processes": devices}
    one = run(*fit_command(task, "one", PLAIN | settings), **options).text
    two = run(*fit_command(task, "two", PLAIN | settings | staged), **options).text
    assert epochs(two) == epochs(one) != []
    assert 0 < difference(tmp_path, "one", "two") < 1e-4


@pytest.mark.slow
def test_pipeline_stages_train_what_one_simulated_device_has_no_room_for(simulated, tmp_path):
    wide = {"train.model_options": {"width": 256, "depth": 6, "heads": 2}, "train.epochs": 1}
    settings = TINY_VIT | wide | {"train.adapt": [], "train.accumulate": 8}
    options = {"cwd": tmp_path, "SIM_MEGABYTES": "60", **simulated(2)}
    refused = run(*fit_command("classification", "one", settings), status=1, **options)
    assert "ran out of memory" in refused.text
    staged = settings | {"train.pipeline_stages": 2, "train.processes": 2}
    assert epochs(run(*fit_command("classification", "two", staged), **options).text)


@pytest.mark.slow
def test_simulated_pipeline_stages_resume_after_a_kill(simulated, tmp_path):
    longer = PLAIN | {"train.epochs": 8, "train.ema": 0.9, "train.lr": 0.01}
    command = fit_command(
        "text", "two", longer | {"train.pipeline_stages": 2, "train.processes": 2}
    )
    variables = environment(**simulated(2))
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stderr=subprocess.PIPE) as job:
        assert any(line.startswith(b"epoch 2/") for line in job.stderr)
        psutil.Process(job.pid).children(recursive=True)[-1].kill()
        assert b"A training process died" in job.stderr.read()
    assert "resuming after epoch" in run(*command, cwd=tmp_path, **simulated(2)).text
    run(*fit_command("text", "one", longer), cwd=tmp_path, **simulated(1))
    assert 0 < difference(tmp_path, "one", "two") < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_the_whole_pipeline_runs_on_two_simulated_devices(simulated, task, tmp_path):
    settings = trial_settings(task, tmp_path / "trial")
    source = settings.pop("prepare.source")
    settings |= {"train.processes": "auto", "train.epochs": 1, "quantize.epochs": 1}
    settings |= {"train.adapt": ["batch_size"]}
    has_qat = task in ("classification", "detection", "segmentation")
    settings |= {"quantize.method": "qat" if has_qat else "minmax"}
    settings |= {"branches.quantize": ["pruned"], "branches.export": ["base", "pruned-int8"]}
    work = init(tmp_path / "work", source, "--recipe=default", **settings)
    said = run("snakemake", "--cores", "8", cwd=work, **simulated(2)).text
    assert "prune@pruned has 2 of the 2 sim devices." in said
    assert (
        "Training on 2 of 2 sim devices" in (work / ".paddleline/logs/prune@pruned.log").read_text()
    )
    assert len(summary(work)["variants"]) == 2
