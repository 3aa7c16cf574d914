"""Wrong labels are found, in every split."""

import csv
import shutil

import numpy as np
import pytest
from samples import run
from workspaces import ran


def with_wrong_labels(flowers, folder, share, seed=0):
    """Moves training images to other classes at random, and returns their new names."""
    shutil.copytree(flowers, folder)
    random = np.random.default_rng(seed)
    files = sorted(folder.glob("train/*/*"))
    classes = sorted({file.parent for file in files})
    moved = set()
    for index in random.choice(len(files), round(share * len(files)), replace=False):
        others = [name for name in classes if name != files[index].parent]
        target = others[random.integers(len(others))] / f"moved-{files[index].name}"
        moved.add(files[index].rename(target).relative_to(folder).as_posix())
    return moved


@pytest.mark.slow
def test_most_of_the_labels_changed_at_random_lead_the_suspects(flowers, tmp_path):
    moved = with_wrong_labels(flowers, tmp_path / "noisy", share=0.05)
    run("paddleline", "init", tmp_path / "work", "--data", tmp_path / "noisy")
    assert ran(tmp_path / "work", "snakemake", "review") == {"prepare", "preprocess", "review"}
    with (tmp_path / "work/results/review/suspects.csv").open() as file:
        suspects = list(csv.DictReader(file))
    found = len(moved & {row["file"] for row in suspects[: len(moved)]})
    print(f"{found} of {len(moved)}, among {len(suspects)} suspects")
    assert found >= 0.8 * len(moved)
    assert {row["split"] for row in suspects} == {"train", "val"}
