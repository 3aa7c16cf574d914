"""What the `inference` parts of generators have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.deploy.part import Answer, InferencePart
from paddleline.generative.pictures import image_answer

_SIDES = ("height", "width")


class Made(NamedTuple):
    """A sample's final context."""

    png: bytes
    shape: tuple[int, ...]
    about: dict[str, Any]  # further keys of the answer


class GeneratorInference(InferencePart):
    is_calibrated = False
    makes_images = True
    refused_formats = ("with_resize", "ncnn", "paddle_lite")

    def whole_outputs(self, outputs: Tensors, contexts: Sequence[Made]) -> Tensors:
        return {"pictures": np.array([own.png for own in contexts])}

    def decode(
        self, outputs: Tensors, contexts: Sequence[Made], info: Any, top: int
    ) -> list[Answer]:
        return [about | image_answer(png, shape) for png, shape, about in contexts]

    def as_cells(self, answer: Answer) -> dict[str, object]:
        return dict(zip(_SIDES, answer["size"], strict=True))

    def csv_heading(self, info: Any) -> list[str]:
        return list(_SIDES)

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        return [answer["size"]]
