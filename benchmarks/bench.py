"""What every benchmark needs: data, workspaces and the peers' environment."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import mean
from time import perf_counter
from typing import Any

import numpy as np

from paddleline.config.stored import read_json
from paddleline.measure.latency import Turn, take_turn, time_in_turns
from paddleline.models.runtime import cpu_session
from paddleline.workspace.code import sync
from paddleline.workspace.create import create_workspace
from paddleline.workspace.documents import read_document, write_document
from paddleline.workspace.recipes import apply_settings

HERE = Path(__file__).parent
ROOT = HERE.parent
SCRATCH = ROOT / ".paddleline/benchmarks"
HELD_OUT = {"prepare.splits.use_val_as": "test"}  # so that no choice sees flowers' val
AS_PEERS_ARE_TIMED = {"report.latency_of": "network", "export.runtime": "onnxruntime"}
RUNS = SCRATCH / "scripts"  # a run beside a peer takes many minutes, so each is kept
SEEDS = (0, 1, 2)
TEXTS = ("banking77", "sst2", "wnut17")  # which share one archive
ENGINES = {"snakemake": ("snakemake", "--cores", "8"), "dvc": ("dvc", "repro")}

SEED_FORMATS = dict.fromkeys(("Mean", *(f"Seed {seed}" for seed in SEEDS)), "{:.1%}")
_FIRST_PARAMS = "first-params.yaml"

Row = dict[str, Any]  # by column heading


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def set(self, settings: dict[str, Any]) -> "Workspace":
        params = read_document(self.folder / "params.yaml")
        apply_settings(params, settings)
        write_document(params, self.folder / "params.yaml")
        return self

    def run(self, *targets: str, engine: str = "dvc") -> float:
        return seconds_of(*ENGINES[engine], *targets, cwd=self.folder)

    def read(self, name: str) -> Any:
        return read_json(self.folder / "results" / name)

    def score(self, variant: str) -> float:
        """On the reported split. It runs what that takes."""
        self.run(f"evaluate@{variant}")
        result = self.read(f"evaluate/{variant}.json")
        return float(result.get("test", result["val"])[result["metric"]])


def workspace(
    name: str, data: Path | None, recipe: str, settings: dict[str, Any], reuse: bool = False
) -> Workspace:
    """With `reuse`, one that another benchmark left keeps its cache, and returns to its params."""
    folder = SCRATCH / name
    if reuse and folder.exists():
        sync(folder)
        shutil.copy(folder / _FIRST_PARAMS, folder / "params.yaml")
    else:
        create_workspace(emptied(name), data and str(data), AS_PEERS_ARE_TIMED | settings, recipe)
        shutil.copy(folder / "params.yaml", folder / _FIRST_PARAMS)
    return Workspace(folder)


def emptied(name: str) -> Path:
    shutil.rmtree(SCRATCH / name, ignore_errors=True)
    (SCRATCH / name).mkdir(parents=True)
    return SCRATCH / name


def dataset(name: str) -> Path:
    if name in TEXTS:
        return dataset("text") / name
    folder = SCRATCH / "data" / name
    if not folder.exists():
        with tarfile.open(
            Path(os.environ["PADDLELINE_TEST_DATA"], "data", f"{name}.tar.gz")
        ) as tar:
            unpacking = emptied("unpacking")
            tar.extractall(unpacking, filter="data")
        folder.parent.mkdir(exist_ok=True)
        (unpacking / name).rename(folder)
    return folder


def flowers_finetune(seed: int, reuse: bool) -> Workspace:
    settings = HELD_OUT | {"train.seed": seed, "prune.macs": 0.46, "prune.size_mb": 7.3}
    return workspace(f"flowers-{seed}", dataset("flowers"), "finetune", settings, reuse)


def finished_flowers() -> Workspace:
    work = flowers_finetune(seed=0, reuse=True)
    work.run()
    return work


def by_seed(scores: list[float]) -> Row:
    return dict(zip(SEED_FORMATS, (mean(scores), *scores), strict=True))


def example(name: str) -> str:
    return str(ROOT / "examples" / name)


def peer(script: str, *arguments: object) -> list[str]:
    """The command that runs a script of peers/ in their environment."""
    return [str(word) for word in (_peers_python(), HERE / "peers" / script, *arguments)]


def timm_flowers(**job: Any) -> Row:
    job = {"folder": dataset("flowers"), **job}
    return json_of(*peer("timm_flowers.py", json.dumps(job, default=str)))


def seconds_of(*command: object, cwd: Path | None = None, **variables: str) -> float:
    started = perf_counter()
    words = list(map(str, command))
    environment = os.environ | variables
    subprocess.run(words, cwd=cwd, env=environment, check=True, stdout=sys.stderr)
    return perf_counter() - started


def processor_minutes() -> float:
    """Of the commands that have ended. Unlike the clock, other work on the machine leaves it be."""
    times = os.times()
    return (times.children_user + times.children_system) / 60


def timed(files: list[Path], tokens: int = 0) -> np.ndarray:
    """ONNX files, in turns on one thread: a row of milliseconds for each.

    `tokens` is the length of an input that may have any.
    """

    def turn_of(file: Path) -> Turn:
        session = cpu_session(file, 1)
        inputs = {}
        for tensor in session.get_inputs():
            shape = [1, *(side if isinstance(side, int) else tokens for side in tensor.shape[1:])]
            dtype = next((own for own in ("uint8", "int64") if own in tensor.type), "float32")
            values = np.ones(shape) if tokens else np.random.default_rng(0).integers(3, size=shape)
            inputs[tensor.name] = values.astype(dtype)
        return lambda _: take_turn(partial(session.run, None, inputs))

    return time_in_turns(list(map(turn_of, files)), 15)


def json_of(*command: object, **variables: str) -> Any:
    """What the command prints, and its `peak_bytes` of memory."""
    words = list(map(str, command))
    environment = os.environ | variables
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert not status, f"{command} failed"
    return json.loads(printed.splitlines()[-1]) | {"peak_bytes": usage.ru_maxrss * 1024}


@cache
def _peers_python() -> Path:
    python = os.environ.get("PADDLELINE_REFERENCE_PYTHON")
    if python:
        return Path(python).absolute()
    folder = ROOT / ".venv-reference"
    requirements = ROOT / "tests/reference-requirements.txt"
    seconds_of("uv", "venv", "--quiet", "--allow-existing", folder)
    seconds_of("uv", "pip", "install", "--quiet", "--python", folder, "-r", requirements)
    return folder / "bin/python"
