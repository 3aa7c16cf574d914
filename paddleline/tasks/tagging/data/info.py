"""The description that is stored beside a tagger's weights."""

from typing import ClassVar

from paddleline.models.info import BaseModelInfo
from paddleline.tasks.text.data.params import Preprocessing


class ModelInfo(BaseModelInfo):
    """Each token has a logit for no span, and then two for each class: its start, and its rest."""

    outputs: ClassVar[tuple[str, ...]] = ("logits",)
    whole_outputs: ClassVar[tuple[str, ...]] = ("spans", "scores")

    classes: list[str]
    eagerness: float = 0  # taken from the logit for no span, as chosen on val
    preprocessing: Preprocessing
