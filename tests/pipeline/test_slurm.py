"""The pipeline through a real Slurm. It needs root, and the `slurm` extra."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from cluster import records, slurm, wait_until
from samples import colour_dataset, environment, run, write
from workspaces import TWO_VARIANTS, copy_of, init, ran, set_params, summary

CAN_RUN = shutil.which("slurmctld") and find_spec("snakemake_executor_plugin_slurm")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("slurm"),
    pytest.mark.skipif(not CAN_RUN or os.geteuid(), reason="needs root, Slurm and its plugin"),
]
ON_SLURM = ["snakemake", "--profile", "profiles/slurm"]
WEIGHTS = "results/models/base/model.safetensors"


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    with TemporaryDirectory() as folder, slurm(Path(folder)) as config:  # sockets need a short path
        monkeypatch.setenv("SLURM_CONF", str(config))
        monkeypatch.setenv("POD_IP", "127.0.0.1")
        monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
        yield


def pretend_the_gpu_wheel_is_installed(folder, monkeypatch):
    metadata = "Metadata-Version: 2.1\nName: paddlepaddle-gpu\nVersion: 3.3.1\n"
    write(folder / "paddlepaddle_gpu-3.3.1.dist-info/METADATA", metadata)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def test_stages_get_gpus_and_nodes_and_run_side_by_side(cluster, tmp_path, monkeypatch):
    pretend_the_gpu_wheel_is_installed(tmp_path / "site", monkeypatch)
    settings = TWO_VARIANTS | {"train.hosts": 2, "train.processes": 1}
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "photos"), **settings)
    said = run(*ON_SLURM, cwd=workspace).text
    assert said.endswith("Use it: paddleline predict results/recommended photo.jpg\n")
    assert summary(workspace)["variants"]["base-int8"]["top1"] > 0.9

    jobs = {job["JobName"]: job for job in records()}
    assert {job["JobState"] for job in jobs.values()} == {"COMPLETED"}
    train = jobs["train"]
    assert (train["NumNodes"], train["NodeList"]) == ("2", "n[1-2]")
    assert train["TresPerNode"].replace("/", ":") == "gres:gpu:1"
    assert "training as host 1" in (workspace / ".paddleline/logs/train.log").read_text()
    assert (jobs["export@base"]["NumNodes"], "TresPerNode" in jobs["export@base"]) == ("1", False)
    assert jobs["benchmark@base"]["OverSubscribe"] == "NO"
    overlaps = [
        (a["JobName"], b["JobName"])
        for a, b in combinations(jobs.values(), 2)
        if max(a["StartTime"], b["StartTime"]) < min(a["EndTime"], b["EndTime"])
        and a["NodeList"] != b["NodeList"]
    ]
    print(f"{len(jobs)} jobs; on different nodes at once: {overlaps}")
    assert overlaps
    assert ran(workspace, "dvc") == set()


def test_a_cancelled_or_preempted_job_resumes_to_the_weights_of_an_undisturbed_run(
    cluster, tmp_path
):
    workspace = init(tmp_path / "work", colour_dataset(tmp_path / "photos"))
    set_params(workspace, **{"train.epochs": 60})
    ran(workspace, "dvc", "preprocess")
    undisturbed = copy_of(workspace, tmp_path)
    run(*ON_SLURM, "train", cwd=undisturbed)
    log = workspace / ".paddleline/logs/train.log"

    def disturbed(epoch, *command):
        log.unlink(missing_ok=True)
        with subprocess.Popen(
            [*ON_SLURM, "train"],
            cwd=workspace,
            env=environment(),
            stderr=subprocess.PIPE,
            text=True,
        ) as engine:
            wait_until(lambda: log.exists() and epoch in log.read_text())
            run(*command)
            said = engine.stderr.read()
        return engine.returncode, said

    status, said = disturbed("epoch 2/", "scancel", "--name=train")
    assert status and "ended as CANCELLED" in said
    urgent = "srun", "--partition=urgent", "--nodes=2", "--exclusive", "true"
    status, said = disturbed(": loss", *urgent)
    assert status == 0, said
    assert log.read_text().count("resuming after epoch") == 2
    states = [job["JobState"] for job in records() if job["JobName"] == "train"]
    assert states == ["COMPLETED", "CANCELLED", "PREEMPTED", "COMPLETED"]
    assert not any("TresPerNode" in job for job in records())  # the CPU wheel
    assert (workspace / WEIGHTS).read_bytes() == (undisturbed / WEIGHTS).read_bytes()
    assert ran(workspace, "dvc", "train") == set()
