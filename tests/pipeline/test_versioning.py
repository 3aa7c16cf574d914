"""Sweeps, going back to a tag, and sharing the cache."""

import json
import shutil
import socket
import subprocess

import pytest
from samples import colour_dataset, environment, run
from workspaces import (
    ENGINES,
    IDENTITY,
    commit,
    contents,
    copy_of,
    git,
    init,
    ran,
    set_params,
    summary,
)

pytestmark = [pytest.mark.pipeline, pytest.mark.xdist_group("versioning")]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    only_base = {"branches.prune": {}, "branches.quantize": [], "branches.export": ["base"]}
    init(workspace, colour_dataset(workspace / "photos"), **only_base)
    ran(workspace, "dvc")
    commit(workspace)
    return workspace


@pytest.fixture
def finished(first_run, tmp_path):
    return copy_of(first_run, tmp_path)


def test_a_tag_brings_back_its_model(finished):
    tagged = contents(finished / "results")
    git(finished, "tag", "v1")
    set_params(finished, **{"train.seed": 1})
    ran(finished, "dvc", "train")
    commit(finished)
    assert contents(finished / "results") != tagged
    git(finished, "checkout", "v1")
    run("dvc", "checkout", cwd=finished)
    assert contents(finished / "results") == tagged
    assert ran(finished, "snakemake") == set()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_new_image_size_is_not_taken_from_the_run_cache(finished, engine):
    set_params(finished, **{"preprocess.size": 12})
    assert ran(finished, engine, "preprocess") == {"preprocess"}


@pytest.mark.slow
def test_a_queued_sweep_is_compared_and_its_choice_applied(finished):
    def exp(*arguments):
        return run("dvc", "exp", *arguments, cwd=finished, **IDENTITY).stdout

    exp("run", "--queue", "--name", "size", "-S", "preprocess.size=12,24")
    exp("run", "--run-all")
    runs = json.loads(exp("show", "--json"))[1]["experiments"]
    data = {run["name"]: run["revs"][0]["data"] for run in runs}
    sizes = {
        n: own["params"]["params.yaml"]["data"]["preprocess"]["size"] for n, own in data.items()
    }
    assert sizes == {"size-1": 12, "size-2": 24}
    assert "latency_ms" in exp("diff", "size-1", "size-2")
    exp("apply", "size-2")
    assert summary(finished)["variants"]["base"]["image_size"] == 24
    assert ran(finished, "snakemake") == set()


@pytest.fixture
def s3(tmp_path):
    """The address of a real server with the bucket `models`, and the variables to reach it."""
    if not shutil.which("minio"):
        pytest.skip("minio is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (tmp_path / "store/models").mkdir(parents=True)
    user, secret = "tester", "test-secret"
    settings = environment(
        MINIO_ROOT_USER=user, MINIO_ROOT_PASSWORD=secret, MINIO_UPDATE="off", MINIO_BROWSER="off"
    )
    command = (
        "minio",
        "server",
        "--address",
        address,
        "--certs-dir",
        tmp_path / "certs",
        tmp_path / "store",
    )
    with subprocess.Popen(
        command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:
        try:
            assert any(address.encode() in line for line in server.stdout)
            keys = {"AWS_ACCESS_KEY_ID": user, "AWS_SECRET_ACCESS_KEY": secret}
            yield f"http://{address}", keys | {"AWS_EC2_METADATA_DISABLED": "true"}
        finally:
            server.kill()


def test_the_cache_is_shared_through_s3(finished, s3, tmp_path):
    url, keys = s3
    run("dvc", "remote", "add", "--default", "store", "s3://models/cache", cwd=finished)
    run("dvc", "remote", "modify", "store", "endpointurl", url, cwd=finished)
    commit(finished)
    run("dvc", "push", cwd=finished, **keys)
    git(tmp_path, "clone", finished, "clone")
    run("dvc", "pull", cwd=tmp_path / "clone", **keys)
    assert contents(tmp_path / "clone/results") == contents(finished / "results")
    assert ran(tmp_path / "clone", "dvc") == set()
