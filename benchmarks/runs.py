"""Runs the real pipeline in a workspace, for the benchmarks of accuracy."""

import subprocess
from pathlib import Path
from typing import Any

from paddleline.config.params import read_document, write_document
from paddleline.config.recipes import apply_settings, recipe
from paddleline.stored import read_json
from paddleline.workspace.create import create_workspace

SEEDS = (0, 1, 2)
# The given val is kept from every choice, and another is drawn from train.
UNSEEN = {"prepare.splits.use_val_as": "test"}


def workspace(folder: Path, data: str, name: str, settings: dict[str, Any]) -> Path:
    """One that exists is used again, with its cached results."""
    if not (folder / "params.yaml").exists():
        create_workspace(folder, data, recipe(name) | settings)
    return folder


def reproduce(folder: Path, target: str, settings: dict[str, Any]) -> None:
    params = read_document(folder / "params.yaml")
    apply_settings(params, settings)
    write_document(params, folder / "params.yaml")
    subprocess.run(["dvc", "repro", "--quiet", target], cwd=folder, check=True)


def top1_on_test(folder: Path, variant: str, settings: dict[str, Any]) -> float:
    reproduce(folder, f"evaluate@{variant}", settings)
    return float(read_json(folder / f"results/evaluate/{variant}.json")["test"]["top1"])
