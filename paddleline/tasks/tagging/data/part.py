"""How texts with spans are packed, and opened again."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from random import Random
from typing import Any, ClassVar

import numpy as np

from paddleline.data.cache import Batch, DataPart
from paddleline.data.tensors import Tensors, stack
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.tagging.data.spans import tags_of
from paddleline.tasks.tagging.data.words import words_of
from paddleline.tasks.text import TOKEN
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.data.part import TEXT_FILES, CacheInfo
from paddleline.tasks.text.data.split import TextSplit
from paddleline.tasks.text.data.tokenizer import checked_text

FILL = 0.85  # of a window, as a tokenizer may find more tokens than are estimated
_SENTENCE_END = re.compile(r"[.!?\n\u3002\uff01\uff1f]")


def passage_bounds(text: str, spans: np.ndarray, size: int) -> list[tuple[int, int]]:
    """In characters. A cut follows a sentence where it can, and never falls within a span."""
    if len(text) + 2 <= size:
        return [(0, len(text))]
    starts = np.array([token.start() for token in re.finditer(TOKEN, text)])
    if len(starts) + 2 <= size:
        return [(0, len(text))]
    is_in_span = np.zeros(len(text), bool)
    for start, end, _ in spans.tolist():
        is_in_span[start + 1 : end] = True
    most = max(2, int(FILL * (size - 2)))

    def merit(token: int) -> tuple[bool, ...]:
        before = text[starts[token - 1] : starts[token]]
        return (
            not is_in_span[starts[token]],
            bool(_SENTENCE_END.search(before)),
            before[-1].isspace(),
        )

    cuts = [0]
    while len(starts) - cuts[-1] > most:
        cuts.append(max(range(cuts[-1] + most, cuts[-1] + most // 2, -1), key=merit))
    places = [0, *(int(starts[cut]) for cut in cuts[1:] if not is_in_span[starts[cut]]), len(text)]
    return list(pairwise(places))


class TaggerInfo(BaseModelInfo):
    """Each token has a logit for no span, and then two for each class: its start, and its rest."""

    outputs: ClassVar[tuple[str, ...]] = ("logits",)
    whole_outputs: ClassVar[tuple[str, ...]] = ("spans", "scores")

    classes: list[str]
    eagerness: float = 0  # taken from the logit for no span, as chosen on val
    preprocessing: Preprocessing


def _spans_file(stem: Path) -> Path:
    return stem.with_suffix(".spans.npy")


class TaggedTexts(TextSplit):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        table = np.load(_spans_file(stem))  # each span's row, and then the span
        self.spans = np.split(table[:, 1:], np.searchsorted(table[:, 0], range(1, len(self._pack))))

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        return words_of(self.text(row), rules).window(0, rules.size)

    def targets(self, rows: Sequence[int]) -> Tensors:
        """With the texts, by which a tokenizer's logits are placed."""
        texts = np.array([self.file(row) for row in rows], bytes)
        return stack([{"spans": self.spans[row]} for row in rows]) | {"text": texts}

    def training_example(
        self, row: int, rules: Preprocessing, params: Any, random: Random
    ) -> list[Batch]:
        """As many windows as the text takes. Only the tokens that are `judged` have a tag."""
        words = words_of(self.text(row), rules)
        tags = np.full(len(words.ids), -1)
        tags[words.firsts] = tags_of(words.bounds, self.spans[row])
        spare = max(0, len(words.ids) - rules.size)
        windows = []
        for start in (*range(0, spare, rules.size - 2), spare):
            own = np.pad(tags[1:-1][start : start + rules.size - 2], 1, constant_values=-1)
            targets = {"tags": own.clip(0)[None], "judged": (own >= 0)[None]}
            windows.append(Batch(words.window(start, rules.size), targets))
        return windows

    def collate(self, examples: list[Any], params: Any, random: np.random.Generator) -> Batch:
        return super().collate(list(chain.from_iterable(examples)), params, random)


class Passages(TaggedTexts):
    """Its rows are the parts of the texts, each about a window long."""

    def __init__(self, stem: Path, size: int) -> None:
        super().__init__(stem)
        self._passages = []
        spans = []
        for row, own in zip(range(len(self._pack)), self.spans, strict=False):
            text = self._pack[row].data.decode()
            for start, end in passage_bounds(text, own, size):
                self._passages.append(text[start:end].encode())
                spans.append(own[(start <= own[:, 0]) & (own[:, 0] < end)] - (start, start, 0))
        self.spans = spans

    def __len__(self) -> int:
        return len(self._passages)

    def file(self, row: int) -> bytes:
        return self._passages[row]


class TaggingData(DataPart):
    files = TEXT_FILES
    cache_info = CacheInfo
    model_info = TaggerInfo

    def write_targets(self, targets: list[Any], stem: Path) -> None:
        table = [(row, *span) for row, spans in enumerate(targets) for span in spans]
        np.save(_spans_file(stem), np.array(table, np.int64).reshape(-1, 4))

    def with_class_ids(self, target: Any, ids: Mapping[int, int], info: Any) -> Any:
        return [(start, end, ids[id_]) for start, end, id_ in target if id_ in ids]

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> TaggedTexts:
        return TaggedTexts(stem)

    def open_cached(self, stem: Path, info: Any, hints: Path | None = None) -> Passages:
        return Passages(stem, info.preprocessing.size)

    def example_of(self, data: bytes, rules: Preprocessing) -> Tensors:
        return words_of(checked_text(data), rules).window(0, rules.size)


PART = TaggingData()
