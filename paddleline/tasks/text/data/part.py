"""How labelled texts are packed, and opened again."""

from pathlib import Path
from typing import Any

from paddleline.classifiers.data import ClassDataPart, ClassInfo, LabelledSplit
from paddleline.data.cache import BaseCacheInfo
from paddleline.data.files import SampleFiles
from paddleline.data.tensors import Tensors
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.data.split import FEATURES_FILE, TaughtTexts, TextSplit
from paddleline.tasks.text.data.tokenizer import checked_text, tokenized


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class TextClassifierInfo(ClassInfo):
    preprocessing: Preprocessing

    @property
    def is_student(self) -> bool:
        """Whether it is a tiny classifier, with no encoder."""
        return "depth" not in self.options


def _is_text(name: str) -> bool:
    return name.lower().endswith(".txt")


TEXT_FILES = SampleFiles(_is_text, _is_text, noun="text")


class LabelledTexts(LabelledSplit, TextSplit):
    def example(self, row: int, rules: Preprocessing) -> Tensors:
        return tokenized(self.text(row), rules)


class TextData(ClassDataPart):
    files = TEXT_FILES
    cache_info = CacheInfo
    model_info = TextClassifierInfo

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> TextSplit:
        if hints and (hints / FEATURES_FILE).exists():
            return TaughtTexts(hints)
        return LabelledTexts(stem)

    def example_of(self, data: bytes, rules: Preprocessing) -> Tensors:
        return tokenized(checked_text(data), rules)

    def around_network(self, sample: Any, data: BaseCacheInfo) -> None:
        """No tokenizer is chosen yet, and any takes little time beside an encoder."""


PART = TextData()
