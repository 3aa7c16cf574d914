"""The student of examples/distillation.yaml, taught and alone, on images that no choice has seen.

uv run python benchmarks/distillation.py TEACHER SCRATCH_FOLDER

TEACHER is results/models/base, after the default run.
"""

import subprocess
import sys
from pathlib import Path
from statistics import mean
from typing import Any

from paddleline.config.params import read_document, write_document
from paddleline.config.recipes import recipe
from paddleline.stored import read_json
from paddleline.workspace.create import create_workspace

EXAMPLES = Path(__file__).parents[1] / "examples"
SEEDS = (0, 1, 2)


def top1_by_seed(folder: Path, settings: dict[str, Any]) -> list[float]:
    create_workspace(folder, None, recipe(str(EXAMPLES / "distillation.yaml")) | settings)
    params, scores = read_document(folder / "params.yaml"), []
    for seed in SEEDS:
        params["train"]["seed"] = seed
        write_document(params, folder / "params.yaml")
        subprocess.run(["dvc", "repro", "--quiet", "evaluate@base"], cwd=folder, check=True)
        scores.append(read_json(folder / "results/evaluate/base.json")["test"]["top1"])
    return scores


def main(teacher: str, scratch: Path) -> None:
    scratch.mkdir(parents=True)
    subprocess.run([sys.executable, EXAMPLES / "list_few.py", scratch / "few.csv"], check=True)
    for name, settings in {
        "taught": {"train.teacher.weights": teacher},
        "alone": {"train.losses.distillation.weight": 0},
    }.items():
        scores = top1_by_seed(scratch / name, {"prepare.labels": scratch / "few.csv", **settings})
        print(f"{name}: {mean(scores):.1%}", *(f"({score:.1%})" for score in scores), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
