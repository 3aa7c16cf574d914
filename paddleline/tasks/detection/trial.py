"""The made-up data of `doctor --gpu`, and the settings that go with it."""

from pathlib import Path
from typing import Any

from paddleline.vision.made_up import SETTINGS, write_yolo


def write_trial(folder: Path) -> dict[str, Any]:
    write_yolo(folder, as_outlines=False)
    return SETTINGS
