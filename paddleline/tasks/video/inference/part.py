"""What a user is told of a clip and, if it is long, of each stretch of it."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddleline.classifiers.inference import LabelInference, MultiLabel, SingleLabel
from paddleline.data.files import zipped
from paddleline.data.tensors import Tensors
from paddleline.deploy.part import TRUNCATED, Encoded, Run, Save
from paddleline.errors import BadInput
from paddleline.pacing import check_in
from paddleline.tasks.video import MULTI_LABEL, TASK
from paddleline.tasks.video.data.part import VideoClassifierInfo, decoding_of, frames_of
from paddleline.tasks.video.inference.windows import spans, window_seconds, windows
from paddleline.vision.clips.reading import Video, opened_clip
from paddleline.vision.heat_maps import saving_heat_maps
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.inference import example_image


class _Context(NamedTuple):
    is_truncated: bool
    long_video: Video | None = None  # whose windows are yet to be run
    logits: np.ndarray | None = None  # of each window
    seconds: float = 0  # likewise


class _ClipInference(LabelInference):
    """A sample is a video's path or bytes, a folder of frames, or RGB frames as (T, H, W, 3)."""

    example_file = "clip.mp4"
    extras = ("video",)
    why_truncated = "a file is damaged or cut short, and was read as far as it goes."
    refused_formats = ("with_resize", "ncnn", "paddle_lite")

    def encode(self, sample: Any, info: VideoClassifierInfo, limit: int | None = None) -> Encoded:
        rules = info.preprocessing
        if isinstance(sample, np.ndarray):
            return Encoded({"frames": _of_array(sample, info)})
        try:
            with opened_clip(sample, decoding_of(rules), limit) as clip:
                frames = frames_of(clip, rules)
        except BadInput as error:
            raise type(error)(
                error if isinstance(sample, bytes) else f"{sample}: {error}"
            ) from None
        seconds = window_seconds(clip, rules.seconds) or 0
        context = _Context(clip.is_truncated, sample if seconds else None, seconds=seconds)
        return Encoded({"frames": frames}, context)

    def finish(self, outputs: Tensors, context: Any, info: VideoClassifierInfo, run: Run) -> Any:
        if context is None or context.long_video is None:
            return context
        rules, seconds = info.preprocessing, context.seconds
        logits = []
        with opened_clip(context.long_video, decoding_of(rules)) as clip:
            view = partial(evaluation_view, rules=rules)
            for own in windows(clip, rules.chosen_places().tolist(), seconds, view):
                logits.append(run([Encoded({"frames": np.stack(own)})])["logits"][0])
                check_in(len(logits) * seconds / clip.seconds)
        return _Context(context.is_truncated, None, np.array(logits) if logits else None, seconds)

    def decode(self, outputs: Tensors, contexts: Sequence[Any], info: Any, top: int) -> list[Any]:
        answers = super().decode(outputs, contexts, info, top)
        for answer, context in zip(answers, contexts, strict=False):
            if context and context.logits is not None:
                labels = (own["labels"] for own in self.answers(context.logits, info, 1))
                answer["spans"] = spans(labels, context.seconds)
            if context and context.is_truncated:
                answer[TRUNCATED] = True
        return answers

    def writing(
        self, folder: Path, files: list[Path], info: Any, run: Run
    ) -> AbstractContextManager[Save]:
        return saving_heat_maps(self, folder, files, info, run)

    def as_samples(self, given: Any) -> list[Any]:
        is_one = isinstance(given, np.ndarray) and given.ndim == 4
        return [given] if is_one else super().as_samples(given)

    def example_bytes(self) -> bytes:
        return zipped({f"{number}.png": example_image() for number in (1, 2)})

    def as_line(self, answer: Any) -> str | None:
        lines = [
            f"  {own['start']:8.2f} to {own['end']:8.2f} s  {own['name']} {own['score']:.1%}"
            for own in answer.get("spans", ())
        ]
        return "\n".join([str(super().as_line(answer)), *lines])

    def as_cells(self, answer: Any) -> dict[str, object]:
        spans = json.dumps(answer["spans"], ensure_ascii=False) if "spans" in answer else ""
        return super().as_cells(answer) | {"spans": spans}

    def csv_heading(self, info: Any) -> list[str]:
        return [*super().csv_heading(info), "start", "end"]

    def csv_rows(self, answer: Any) -> list[list[object]]:
        rows: list[list[object]] = [[*row, "", ""] for row in super().csv_rows(answer)]
        for span in answer.get("spans", ()):
            rows.append(["", span["name"], span["score"], "", span["start"], span["end"]])
        return rows

    def card(self, info: VideoClassifierInfo) -> str:
        return self.card_from(Path(__file__).with_name("card.md"), info, meaning=self.meaning(info))


def _of_array(frames: np.ndarray, info: VideoClassifierInfo) -> np.ndarray:
    rules = info.preprocessing
    if frames.ndim != 4 or frames.shape[3] != 3 or frames.dtype != np.uint8 or not frames.size:
        raise BadInput(
            f"frames must be uint8 RGB as (T, H, W, 3), not {frames.dtype} {frames.shape}"
        )
    if len(frames) != rules.frames:
        frames = frames[(rules.chosen_places() * len(frames)).astype(int)]
    return np.stack([evaluation_view(frame, rules) for frame in frames])


class SingleLabelClip(_ClipInference, SingleLabel):
    pass


class MultiLabelClip(_ClipInference, MultiLabel):
    pass


PART = {TASK: SingleLabelClip(), MULTI_LABEL: MultiLabelClip()}
