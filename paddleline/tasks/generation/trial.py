"""The made-up data of `doctor --gpu`, and the settings that go with it."""

from pathlib import Path
from typing import Any

from paddleline.vision.made_up import CLASSES, scenes


def write_trial(folder: Path) -> dict[str, Any]:
    for scene in scenes():
        scene.save(folder / scene.split / CLASSES[scene.class_id])
    narrow = {"train.model_options": {"width": 16}, "train.critic_width": 16}
    return narrow | {"preprocess.size": 16, "train.model": "cgan"}
