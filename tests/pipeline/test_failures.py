"""Ordinary accidents: each says what to do, loses no finished result, and the next run recovers."""

import os
import random
import re
import signal
import socket
import subprocess
from contextlib import chdir, suppress
from time import monotonic

import pytest
from samples import colour_dataset, run, write
from terminals import in_a_terminal
from workspaces import (
    ENGINES,
    contents,
    copy_of,
    in_the_first_epochs,
    init,
    kill_group,
    ran,
    set_params,
    started,
    verbosely,
)

from paddleline.workspace.torn import torn_files

pytestmark = [pytest.mark.pipeline, pytest.mark.xdist_group("failures")]

WEIGHTS = "results/models/base/model.safetensors"
either_engine = pytest.mark.parametrize(
    "engine", ["snakemake", pytest.param("dvc", marks=pytest.mark.slow)]
)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    init(workspace, colour_dataset(workspace / "photos"), **{"train.epochs": 12})
    ran(workspace, "dvc", "preprocess")
    return workspace


@pytest.fixture(scope="module")
def undisturbed(origin, tmp_path_factory):
    workspace = copy_of(origin, tmp_path_factory.mktemp("undisturbed"))
    ran(workspace, "dvc", "train")
    return (workspace / WEIGHTS).read_bytes()


@pytest.fixture
def prepared(origin, tmp_path):
    return copy_of(origin, tmp_path)


ON_A_SMALL_DISK = """
mount -t tmpfs -o size=40m small disk && cp -a copy/. disk && cd disk || exit
dvc status --quiet
head -c 1m /dev/zero >spare; head -c 40m /dev/zero >filler; truncate -s 500k spare
dvc repro train
rm filler && cp -a . ../freed
"""


def test_a_full_disk(prepared, undisturbed, tmp_path):
    if subprocess.run("unshare -rm true", shell=True).returncode:
        pytest.skip("A small disk needs user namespaces.")
    (tmp_path / "disk").mkdir()
    said = run("unshare", "-rm", "sh", "-c", ON_A_SMALL_DISK, cwd=tmp_path).text
    assert "is full, so train stopped. Free some space" in said
    assert "Traceback" not in said
    assert ran(tmp_path / "freed", "snakemake", "train") == {"train"}
    assert (tmp_path / "freed" / WEIGHTS).read_bytes() == undisturbed


@either_engine
def test_ctrl_c(prepared, undisturbed, engine):
    with in_the_first_epochs(prepared, engine) as process:
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode, process.text
    assert "train was interrupted. Run again." in process.text
    assert "Traceback" not in process.text
    assert "resuming after epoch" in verbosely(prepared, engine, "train")
    assert (prepared / WEIGHTS).read_bytes() == undisturbed


@either_engine
def test_a_terminal_sees_the_bar_advance_and_can_stop_the_run(prepared, engine):
    set_params(prepared, **{"train.epochs": 150})
    bar = re.compile(rb"training \[[#-]+\] +(\d+)%, [\d:]+ left")
    stopped = []

    def stop_once_it_has_moved(process, written):
        if len(set(bar.findall(written))) >= 3 and not stopped:
            stopped.append(os.killpg(process.pid, signal.SIGINT))

    command = "env", "--default-signal=INT", *ENGINES[engine], "train"
    session = in_a_terminal(*command, cwd=prepared, on_output=stop_once_it_has_moved)
    assert stopped and session.status
    assert "error: train was interrupted. Run again." in "\n".join(session.lines)
    assert not bar.search("\n".join(session.lines).encode())


@either_engine
def test_a_failure_shows_its_cause_and_its_log_and_a_pipe_gets_no_escape_codes(prepared, engine):
    write(prepared / "stages/train.py", "print('\\x1b[31m'); 1 / 0")
    said = run(*ENGINES[engine], "train", cwd=prepared, status=None).text
    cause = "error: ZeroDivisionError: division by zero\nThe log: .paddleline/logs/train.log\n"
    assert said.endswith(cause) if engine == "snakemake" else cause in said
    assert "\x1b" not in said
    assert "Traceback" not in said
    assert "Traceback" in (prepared / ".paddleline/logs/train.log").read_text()


@pytest.mark.slow
def test_no_network_for_weights(prepared, tmp_path):
    set_params(prepared, **{"train.model": "ResNet18", "train.pretrained": "timm/resnet18.a1_in1k"})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        said = run("dvc", "repro", "train", cwd=prepared, status=None, **hub).text
    assert "timm/resnet18.a1_in1k" in said
    assert "put its path in `weights`" in said
    assert "Traceback" not in said
    set_params(prepared, **{"train.model": "ResNet8", "train.pretrained": None})
    assert ran(prepared, "dvc", "train") == {"train"}


def test_a_damaged_cache_file(prepared, undisturbed):
    largest = max(prepared.glob("results/preprocess/cache/*"), key=lambda f: f.stat().st_size)
    whole = largest.read_bytes()
    (cached,) = (f for f in prepared.glob(".dvc/cache/files/md5/*/*") if f.read_bytes() == whole)
    cached.chmod(0o644)
    write(cached, whole[:-100] + bytes(100)).chmod(0o444)
    largest.unlink()
    said = run("dvc", "repro", "train", cwd=prepared, status=None).text
    assert f"{largest.name} came from a damaged cache file" in said
    assert ran(prepared, "dvc", "train") == {"preprocess", "train"}
    assert (prepared / WEIGHTS).read_bytes() == undisturbed


@pytest.mark.parametrize(
    ("name", "kept"),
    [("dvc.lock", 0), (".dvc/tmp/rwlock", 0), pytest.param("dvc.lock", 28, marks=pytest.mark.slow)],
)
def test_a_file_that_dvc_was_killed_in_writing(prepared, name, kept):
    before, torn = contents(prepared / "results"), (prepared / name).read_bytes()[:kept]
    write(prepared / name, torn)
    said = run("paddleline", "doctor", cwd=prepared, status=1).stdout
    assert f"Delete the damaged {name}:" in " ".join(said.split())
    assert ran(prepared, "snakemake", "preprocess") == set()
    assert contents(prepared / "results") == before
    assert contents(prepared / ".paddleline/torn").popitem()[1] == torn


def test_two_runs_at_once(prepared, undisturbed):
    with in_the_first_epochs(prepared, "snakemake") as first:
        for engine, advice in (("snakemake", "Let it end, or stop it"), ("dvc", "is busy")):
            assert advice in run(*ENGINES[engine], "train", cwd=prepared, status=None).text
    assert first.returncode == 0
    assert (prepared / WEIGHTS).read_bytes() == undisturbed


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_five_kills_at_random_moments_end_in_the_same_weights_and_bundles(
    whole_run, tmp_path, seed
):
    finished, seconds = whole_run
    workspace, chance = init(tmp_path, colour_dataset(tmp_path / "photos")), random.Random(seed)
    for _ in range(5):
        with started(workspace, next_engine(workspace, chance)) as process:
            with suppress(subprocess.TimeoutExpired):
                said, _ = process.communicate(timeout=chance.uniform(0.02, 0.25) * seconds)
                pytest.fail(f"The run ended before its kill:\n{said}")
            kill_group(process)
    ran(workspace, next_engine(workspace, chance))
    for stage in ("models", "export", "evaluate"):
        assert contents(workspace / "results" / stage) == contents(finished / "results" / stage)


def next_engine(workspace, chance):
    """For DVC, first delete what it tore, as the manual says. Snakemake must cope by itself."""
    if (engine := chance.choice(list(ENGINES))) == "dvc":
        with chdir(workspace):
            for file in torn_files():
                file.unlink()
    return engine


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    folder, start = tmp_path_factory.mktemp("whole"), monotonic()
    ran(init(folder, colour_dataset(folder / "photos")), "snakemake")
    return folder, monotonic() - start
