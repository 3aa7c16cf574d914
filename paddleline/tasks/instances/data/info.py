"""The description that is stored beside a model's weights."""

from typing import ClassVar

from paddleline.tasks.detection.data import info as detection


class ModelInfo(detection.ModelInfo):
    outputs: ClassVar[tuple[str, ...]] = (*detection.ModelInfo.outputs, "masks")
    raw_outputs: ClassVar[tuple[str, ...]] = (*detection.ModelInfo.raw_outputs, "candidate_masks")
