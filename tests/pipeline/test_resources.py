"""How stages share one large machine."""

import subprocess
import sys

import pytest
from imports import ROOT
from samples import environment

from paddleline.workspace.params import load_params
from workflow import resources
from workflow.resources import Needs

PARAMS = load_params(ROOT / "params.yaml")
TRAINING = {"cpus": 64, "gpus": "train"}


@pytest.fixture
def large_machine(monkeypatch):
    monkeypatch.setattr(resources, "available_cpus", lambda: 48)
    monkeypatch.setattr(resources, "visible_devices", lambda kind: list("01234567"))
    monkeypatch.setattr(resources, "accelerator_kind", {"auto": "gpu"}.get)


def share(meta, peers, cores=8, place=2, **sections):
    params = {key: own.model_copy(update=sections.get(key, {})) for key, own in PARAMS.items()}
    needs = Needs.of(meta, params, peers, peers, place)
    return needs.local_cpus(cores), needs.local_gpus(cores)


def test_branches_share_out_the_cores_and_gpus(large_machine):
    assert share(TRAINING, peers=1) == (48, 8)
    assert share(TRAINING, peers=3) == (16, 2)
    assert share(TRAINING, peers=3, place=0) == (16, 3)
    assert share(TRAINING, peers=3, place=0, train={"pipeline_stages": 2}) == (16, 4)
    assert share(TRAINING, peers=3, cores=1) == (48, 8)
    assert share(TRAINING, peers=3, train={"processes": 4}) == (16, 4)
    assert share(TRAINING, peers=3, train={"device": "cpu"}) == (16, 0)
    assert share({"cpus": 1}, peers=3) == (1, 0)
    scaling = {"cpus": 64, "gpus": "scaling", "alone": True}
    assert share(scaling, peers=3, scaling={"devices": 6}) == (48, 6)


def test_the_cpu_wheel_asks_for_no_gpu():
    assert Needs.of(TRAINING, PARAMS, peers=1).gpus == 0


def test_stages_that_run_at_once_take_different_gpus(tmp_path):
    script = """if True:
        import os
        from paddleline.workspace.placement import take_own_devices
        take_own_devices()
        print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
        input()
    """

    def stage():
        variables = environment(PADDLELINE_VISIBLE="gpu:1,3,4,6", PADDLELINE_DEVICES="2")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(
            [sys.executable, "-c", script], cwd=tmp_path, env=variables, **pipes
        )

    with stage() as first, stage() as second:
        taken = [process.stdout.readline().strip().split(b",") for process in (first, second)]
    assert sorted(taken[0] + taken[1]) == [b"1", b"3", b"4", b"6"]


def test_numpy_is_held_to_one_thread_though_it_was_imported_first():
    # Snakemake sets this variable and DVC does not, and the count changes how sums are rounded.
    code = (
        "import numpy, threadpoolctl, paddleline.threads; paddleline.threads.limit_threads(2); "
        "print(*(pool['num_threads'] for pool in threadpoolctl.threadpool_info()))"
    )
    variables = environment() | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables).split() == [b"1"]
