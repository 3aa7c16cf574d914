"""The made-up data of `doctor --gpu`, and the settings that go with it."""

from pathlib import Path
from typing import Any

from paddleline.vision.made_up import SIDE, scenes


def write_trial(folder: Path) -> dict[str, Any]:
    for scene in scenes():
        scene.save(folder / scene.split / "input", scene.pixels // 2)
        scene.save(folder / scene.split / "target")
    return {"preprocess.size": SIDE, "train.model_options": {"width": 16, "blocks": 2}}
