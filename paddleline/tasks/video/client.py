"""Prints one line of JSON for each video. Run it with --help."""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.errors import BadInput
from paddleline.package.standalone import Model, predict_files
from paddleline.tasks.video.inference.windows import spans, window_seconds, windows
from paddleline.vision.clips.files import CLIP_FILES
from paddleline.vision.clips.reading import Decoding, opened_clip

model = Model(Path(__file__).parent / "model.onnx")


def predict(file: str | Path, top: int = 5) -> dict[str, Any]:
    places = model.metadata["places"]
    with opened_clip(file, Decoding(*model.metadata["decoding"])) as clip:
        answer = classify(clip.spread(places, np.asarray), top)
        seconds = window_seconds(clip, model.preprocessing.seconds)
        if seconds:
            stretches = windows(clip, places, seconds, np.asarray)
            answer["spans"] = spans((classify(own, 1)["labels"] for own in stretches), seconds)
    return {"file": str(file)} | answer | ({"truncated": True} if clip.is_truncated else {})


def classify(frames: list[np.ndarray], top: int) -> dict[str, Any]:
    if len({frame.shape for frame in frames}) > 1:
        raise BadInput("its frames differ in size")
    return model.answer(frames=np.stack(frames), top=[top])


if __name__ == "__main__":
    predict_files(predict, CLIP_FILES)
