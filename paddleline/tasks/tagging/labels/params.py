"""The `prepare` section, for tagging."""

from typing import Literal

from paddleline.tasks.text.labels.params import WrittenParams


class PrepareParams(WrittenParams):
    layout: Literal["auto", "conll", "spans"] = "auto"
