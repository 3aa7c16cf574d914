"""Drives the real engines in workspaces on a tiny data set."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import psutil
from imports import ROOT
from ruamel.yaml import YAML
from samples import environment, run

from paddleline.workspace.documents import read_document
from paddleline.workspace.recipes import apply_settings

TINY = {
    "preprocess.size": 16,
    "train.epochs": 5,
    "train.batch_size": 8,
    "prune.epochs": 1,
    "quantize.method": "minmax",
    "export.runtime": "onnxruntime",  # on any processor
    "benchmark.seconds": 0.01,
    "benchmark.runtimes": [],
}
ENGINES = {"snakemake": ("snakemake", "--cores", "8"), "dvc": ("dvc", "repro")}
TWO_VARIANTS = {
    "branches.prune": {},
    "branches.quantize": ["base"],
    "branches.export": ["base", "base-int8"],
}
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}
VARIANTS = ["base", "pruned", "base-int8", "pruned-int8"]


def init(folder, data, *flags, **settings):
    options = [f"--set={key}={value}" for key, value in {**TINY, **settings}.items()]
    run("paddleline", "init", folder, "--data", data, *flags, *options)
    return folder


def copy_of(workspace, folder):
    return shutil.copytree(workspace, folder / "copy", symlinks=True)


def library_copy(folder):
    """A checkout that stands in for another installation, when it is on PYTHONPATH."""
    for name in ("paddleline", "stages", "workflow"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "dvc.yaml", "params.yaml"):
        shutil.copy(ROOT / name, folder)
    return folder


def edit(file):
    """Change what a file does, and not its result."""
    addition = "\nEDITED = True\n" if file.suffix == ".py" else "\n"
    file.write_text(file.read_text() + addition)


def set_params(workspace, **settings):
    document = read_document(workspace / "params.yaml")
    apply_settings(document, settings)
    YAML().dump(document, workspace / "params.yaml")


def ran(workspace, engine, *targets):
    """Run an engine, and return the stages whose commands it executed."""
    text = run(*ENGINES[engine], *targets, cwd=workspace).text
    return set(re.findall(r"(?m)^done +(\S+) +[\d:]+(?:$|  (?!skipped))", text))


def planned(workspace):
    """The stages that Snakemake would start."""
    text = run("snakemake", "-n", cwd=workspace).text
    return set(re.findall(r"(?m)^Job \d+: (\S+)", text))


def summary(workspace):
    return json.loads((workspace / "results/report/summary.json").read_text())


def verbosely(workspace, engine, *targets, **options):
    """All that an engine and its stages say."""
    return run(*ENGINES[engine], *targets, cwd=workspace, PADDLELINE_VERBOSE="1", **options).text


def started(workspace, engine, *targets):
    return subprocess.Popen(
        ["env", "--default-signal=INT", *ENGINES[engine], *targets],  # a background job ignores it
        cwd=workspace, env=environment(PADDLELINE_VERBOSE="1"), text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True,
    )  # fmt: skip


@contextmanager
def in_the_first_epochs(workspace, engine):
    """Yields the engine's process, paused. What it prints afterwards becomes its `text`."""
    with started(workspace, engine, "train") as process:
        assert any(line.startswith("epoch 1/") for line in process.stdout)
        os.killpg(process.pid, signal.SIGSTOP)
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGCONT)
            process.text = process.stdout.read()


def kill_group(process):
    """As `kill -9` would. DVC takes a lock for held until its dead owner has been reaped."""
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert not psutil.wait_procs(family, timeout=60)[1]


def git(workspace, *arguments):
    return run("git", *arguments, cwd=workspace, **IDENTITY)


def commit(workspace):
    git(workspace, "add", "--all")
    git(workspace, "commit", "--message", "Record a run")


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def path_without_ours(*first):
    entries = os.environ["PATH"].split(os.pathsep)
    return os.pathsep.join(
        [*map(str, first), *(e for e in entries if not e.startswith(sys.prefix))]
    )


def installed(folder, *requirements):
    """`run` for a new environment."""
    run("uv", "venv", "--python", sys.executable, folder)
    run("uv", "pip", "install", "--python", folder, *requirements, cwd=folder)
    return partial(
        run, PATH=path_without_ours(folder / "bin"), PYTHONDONTWRITEBYTECODE="", PYTHONPATH=""
    )
