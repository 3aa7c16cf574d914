"""The Dockerfile's steps, followed without an engine: a new environment stands in for the image."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest
from answers import STORED, assert_same_answer
from samples import run

import paddleline

pytestmark = pytest.mark.pipeline


def instructions(file):
    return [line.split(" ", 1) for line in file.read_text().splitlines() if line]


@pytest.mark.parametrize("task", ["detection", pytest.param("text", marks=pytest.mark.slow)])
def test_the_steps_give_a_healthy_server(task, tmp_path):
    bundle, (sample,) = STORED / task / "bundle", (STORED / task).glob("input.*")
    context, app = tmp_path / "context", tmp_path / "app"
    run("paddleline", "package", bundle, "--target=docker", "--out", context)
    steps = instructions(context / "Dockerfile")
    run(sys.executable, "-m", "venv", tmp_path / "image")
    python = tmp_path / "image/bin/python"
    app.mkdir()
    for kind, rest in steps:
        if kind == "COPY":
            source, target = rest.split()
            copy = shutil.copytree if (context / source).is_dir() else shutil.copy
            copy(context / source, app / target)
        elif kind == "RUN":
            run(python, *shlex.split(rest)[1:], cwd=app)
    run(python, "-m", "pip", "check")
    pins = (context / "requirements.txt").read_text().split()
    assert all("==" in pin for pin in pins)
    assert not [pin for pin in pins if pin.startswith(("paddle", "dvc", "snakemake", "onnx="))]
    last = dict(steps)
    assert int(last["USER"].split(":")[0]) > 0

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])

    def on_loopback(step):
        words = json.loads(step[step.index("[") :])[1:]
        return [python, *(w.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for w in words)]

    run(*on_loopback(last["HEALTHCHECK"]), status=1)
    options = {"cwd": app, "env": {"PATH": os.defpath}, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(on_loopback(last["ENTRYPOINT"]), **options) as server:
        try:
            assert server.stderr.readline().startswith("Serving at")
            run(*on_loopback(last["HEALTHCHECK"]))
            answer = json.load(urlopen(f"http://127.0.0.1:{port}/predict", sample.read_bytes()))
        finally:
            server.terminate()
    (expected,) = paddleline.load(bundle).predict(sample.read_bytes())
    assert_same_answer(answer | {"file": None}, expected, 1e-4)
