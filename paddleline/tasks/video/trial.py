"""The made-up data of `doctor --gpu`, and the settings that go with it."""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.extras import task_library
from paddleline.vision.made_up import CLASSES, SETTINGS, SIDE, scenes

FRAMES = 4


def write_trial(folder: Path) -> dict[str, Any]:
    av = task_library("av")
    for scene in scenes():
        file = folder / scene.split / CLASSES[scene.class_id] / f"{scene.name}.mp4"
        file.parent.mkdir(parents=True, exist_ok=True)
        with av.open(file, "w") as clip:
            stream = clip.add_stream("mpeg4", FRAMES, width=SIDE, height=SIDE)
            for shift in range(FRAMES):
                frame = av.VideoFrame.from_ndarray(np.roll(scene.pixels, 3 * shift, axis=1))
                clip.mux(stream.encode(frame))
            clip.mux(stream.encode())
    steady = {"train.model_options": {"dropout": 0}}  # each device draws other random numbers
    return SETTINGS | steady | {"preprocess.frames": 2, "preprocess.stored": FRAMES}
