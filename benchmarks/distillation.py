"""The student of examples/distillation.yaml, taught and alone, on images that no choice has seen.

uv run python benchmarks/distillation.py PHOTOS SCRATCH_FOLDER
"""

import sys
from pathlib import Path
from statistics import mean

from runs import SEEDS, UNSEEN, top1_on_test, workspace

RECIPE = str(Path(__file__).parents[1] / "examples" / "distillation.yaml")


def main(photos: str, scratch: Path) -> None:
    small = {"preprocess.size": 64, "preprocess.resize": 70}
    teacher = workspace(scratch / "teacher", photos, "finetune", UNSEEN | small)
    print(f"teacher: {top1_on_test(teacher, 'base', {}):.1%}", flush=True)
    for name, settings in {
        "taught": {"train.teacher.weights": str(teacher / "results/models/base")},
        "alone": {"train.losses.distillation.weight": 0},
    }.items():
        student = workspace(scratch / name, photos, RECIPE, UNSEEN | settings)
        scores = [top1_on_test(student, "base", {"train.seed": seed}) for seed in SEEDS]
        print(f"{name}: {mean(scores):.1%}", *(f"({score:.1%})" for score in scores), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
