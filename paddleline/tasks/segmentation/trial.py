"""The made-up data of `doctor --gpu`, and the settings that go with it."""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.vision.made_up import SETTINGS, SIDE, scenes


def write_trial(folder: Path) -> dict[str, Any]:
    for scene in scenes():
        mask = np.zeros((SIDE, SIDE), np.uint8)
        for left, top, right, bottom in scene.boxes:
            mask[top:bottom, left:right] = 1 + scene.class_id
        scene.save(folder / scene.split / "images")
        scene.save(folder / scene.split / "masks", mask)
    return SETTINGS
