"""Several processes and hosts, through Paddle's launcher over gloo."""

import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest
from imports import ROOT
from safetensors.numpy import load_file
from samples import cached, colour_dataset, environment, relative_error, run

from paddleline.tasks.classification.model.params import FitParams
from paddleline.training import devices

SCRIPT = ROOT / "tests/fit_script.py"
PARAMS = {
    "model": "fit_script:without_batch_norm",
    "code": str(SCRIPT),
    "epochs": 3,
    "batch_size": 7,
    "optimizer": "momentum",
    "lr": 0.003,
    "kernels": "fp32",
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """val has seven images, and one is mislabelled so that any recount shows in the score."""
    folder = tmp_path_factory.mktemp("seven")
    colour_dataset(folder / "data/train", 10)
    colour_dataset(folder / "data/val", 2, (33, 32))
    shutil.copy(folder / "data/val/blue/0.jpg", folder / "data/val/red/blue.jpg")
    return cached(folder / "data", folder / "cache")


def command(data, out, **changes):
    return [sys.executable, str(SCRIPT), str(data.folder), out, json.dumps(PARAMS | changes)]


def epochs(text):
    return [line for line in text.splitlines() if line.startswith("epoch")]


def difference(folder, first, second):
    ours, theirs = (load_file(folder / name / "model.safetensors") for name in (first, second))
    return max(relative_error(ours[key], theirs[key]) for key in ours)


def started(arguments, folder, **variables):
    return subprocess.Popen(
        arguments, cwd=folder, env=environment(**variables), stderr=subprocess.PIPE, text=True
    )


def test_two_processes_give_the_weights_of_one_and_count_seven_images_as_seven(data, tmp_path):
    one = run(*command(data, "one"), cwd=tmp_path).text
    two = run(*command(data, "two", processes=2), cwd=tmp_path, SOME_TOKEN="not-for-files").text
    assert epochs(two) == epochs(one)
    assert epochs(two)[-1].endswith(tuple(f"top1 {right / 7:.1%}" for right in range(1, 7)))
    assert 0 < difference(tmp_path, "one", "two") < 1e-4
    assert not [
        f for f in tmp_path.rglob("*") if f.is_file() and b"not-for-files" in f.read_bytes()
    ]


@pytest.mark.slow
def test_gradients_reduced_during_the_backward_pass_give_the_same_weights(data, tmp_path):
    """The stock kernels take the route that a GPU does."""
    options = {"kernels": "stock", "accumulate": 2}
    run(*command(data, "one", **options), cwd=tmp_path)
    run(*command(data, "two", processes=2, **options), cwd=tmp_path)
    assert 0 < difference(tmp_path, "one", "two") < 1e-4


@pytest.mark.slow
def test_the_device_check_passes_on_two_cpu_processes(tmp_path):
    done = run("paddleline", "doctor", "--gpu", "--task", "text", cwd=tmp_path)
    said = " ".join(done.stdout.split())
    for title in ("training on cpu", "training on 2 processes", "export from cpu"):
        assert f"| text | {title} | ok |" in said
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "processes"),
    [
        ({"batch_size": 16}, 1),
        ({"batch_size": 64}, 4),
        ({"batch_size": 512}, 8),
        ({"batch_size": 64, "hosts": 2}, 2),
        ({"batch_size": 16, "sync_batch_norm": True}, 8),
        ({"batch_size": 16, "adapt": ["batch_size"]}, 8),
        ({"batch_size": 3, "pipeline_stages": 2}, 6),
    ],
)
def test_auto_leaves_batch_norm_enough_images_on_eight_gpus(monkeypatch, settings, processes):
    monkeypatch.setattr(devices, "device_count", lambda wanted: 8)
    assert devices.processes_per_host(FitParams(**settings), 1000) == processes


def workers_of(process):
    family = psutil.Process(process.pid).children(recursive=True)
    return [p for p in family if "paddle.distributed.launch" not in p.cmdline()]


@pytest.mark.slow
def test_a_killed_rank_or_owner_ends_the_run_and_it_resumes_exactly(data, tmp_path):
    options = {"model": "ResNet8", "processes": 2, "epochs": 16, "ema": 0.9, "recompute": True}
    with started(command(data, "resumed", **options), tmp_path) as job:
        assert any(line.startswith("epoch 2/") for line in job.stderr)
        workers_of(job)[-1].kill()
        assert "A training process died" in job.stderr.read()
    assert job.returncode == 1
    with started(command(data, "resumed", **options), tmp_path) as job:
        assert any(line.startswith("epoch") for line in job.stderr)
        family = psutil.Process(job.pid).children(recursive=True)
        job.kill()
    assert not psutil.wait_procs(family, timeout=60)[1]
    assert "resuming" in run(*command(data, "resumed", **options), cwd=tmp_path).text
    shutil.rmtree(tmp_path / "checkpoints")
    run(*command(data, "straight", **options), cwd=tmp_path)
    assert difference(tmp_path, "straight", "resumed") == 0
    assert not list(tmp_path.glob(".paddleline/jobs/*"))


@pytest.mark.slow
def test_a_workers_advice_reaches_the_user(data, tmp_path):
    done = run(*command(data, "out", processes=2, lr=1e30), cwd=tmp_path, status=1)
    assert "Lower `lr`" in done.text
    assert "Traceback" not in done.text


@pytest.fixture
def two_hosts():
    """Network namespaces, joined by a cable. Gives each one's command prefix and variables."""
    names = [f"pl{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]]).returncode:
        pytest.skip("network namespaces need root and iproute2")
    try:
        run("ip", "netns", "add", names[1])
        peer = "peer", "name", "wire", "netns", names[1]
        run("ip", "-n", names[0], "link", "add", "wire", "type", "veth", *peer)
        for number, name in enumerate(names, 1):
            run("ip", "-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            for link in ("wire", "lo"):
                run("ip", "-n", name, "link", "set", link, "up")
        yield [
            (
                ["ip", "netns", "exec", name],
                {"POD_IP": f"192.0.2.{n}", "GLOO_SOCKET_IFNAME": "wire"},
            )
            for n, name in enumerate(names, 1)
        ]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@pytest.mark.slow
def test_two_hosts_give_the_weights_of_one(data, tmp_path, two_hosts):
    (first, first_variables), (second, variables) = two_hosts
    with started([*second, "paddleline", "join", "--once"], tmp_path, **variables) as joined:
        try:
            run(
                "timeout",
                120,
                *first,
                *command(data, "two", hosts=2),
                cwd=tmp_path,
                **first_variables,
            )
            assert joined.wait(30) == 0
        finally:
            joined.kill()
    run(*command(data, "one"), cwd=tmp_path)
    assert 0 < difference(tmp_path, "one", "two") < 1e-4
