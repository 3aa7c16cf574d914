"""What the `inference` parts of the tasks with texts share."""

import re
from abc import abstractmethod
from collections.abc import Collection
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.data.cache import BaseSplit
from paddleline.data.names import heading_key, some
from paddleline.deploy.part import Encoded, InferencePart
from paddleline.errors import BadInput, UserError
from paddleline.tasks.text import PAIR_HEADINGS, PAIR_MARK, PROSE, TEXT_HEADINGS
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.data.tokenizer import checked_text, tokenizer_of, unpacked
from paddleline.tasks.text.inference.samples import Line, content_of, lines_of, origin_of

TOKENIZER_FILE = "tokenizer.json"


class TextInference(InferencePart):
    """A sample is a string, a tuple of two, UTF-8 bytes, a `Path` or an array of token ids."""

    extras = ("text",)
    takes_text = True
    refused_formats = ("with_resize", "ncnn", "paddle_lite")
    example_file = '--text "Your text"'

    @abstractmethod
    def of_text(self, text: str, info: Any) -> Encoded: ...

    @abstractmethod
    def of_ids(self, ids: np.ndarray, info: Any) -> Encoded: ...

    @abstractmethod
    def meaning(self, info: Any) -> str:
        """How to read the raw outputs, for the model card."""

    def encode(self, sample: Any, info: Any, limit: int | None = None) -> Encoded:
        try:
            if isinstance(sample, np.ndarray):
                return self.of_ids(_checked_ids(sample, info.preprocessing), info)
            return self.of_text(checked_text(content_of(sample)), info)
        except BadInput as error:
            if isinstance(sample, Line):
                raise type(error)(f"{sample.file}:{sample.number}: {error}") from None
            raise type(error)(f"{sample}: {error}" if isinstance(sample, Path) else error) from None

    def samples_in(self, file: Path) -> list[Any]:
        return lines_of(file)

    def as_file(self, sample: Any) -> bytes:
        return checked_text(content_of(sample)).encode()

    def texts_of(self, sample: Any) -> list[str]:
        return self.as_file(sample).decode().split(PAIR_MARK)

    def text_headings(self, info: Any) -> list[str]:
        return [*info.preprocessing.columns, *TEXT_HEADINGS, *chain(*PAIR_HEADINGS)]

    def text_columns(self, header: list[str], cells: list[list[str]], info: Any) -> list[int]:
        return text_columns(header, cells, info.preprocessing)

    def origin(self, sample: Any) -> dict[str, Any]:
        return origin_of(sample)

    def example_bytes(self) -> bytes:
        return b"Where is my card?\tIt has not arrived."

    def card(self, info: Any) -> str:
        return self.card_from(Path(__file__).with_name("card.md"), info, meaning=self.meaning(info))

    def add_files(self, bundle: Path, info: Any, formats: Collection[str], val: BaseSplit) -> None:
        document = unpacked(info.preprocessing.tokenizer)
        (bundle / TOKENIZER_FILE).write_text(document, encoding="utf-8")


def _checked_ids(ids: np.ndarray, rules: Any) -> np.ndarray:
    count = tokenizer_of(rules.tokenizer, rules.size).get_vocab_size()
    is_usable = ids.ndim == 1 and ids.dtype.kind in "iu" and 0 < len(ids) <= rules.size
    if not is_usable or ids.min() < 0 or ids.max() >= count:
        raise BadInput(f"tokens must be 1 to {rules.size} ids, from 0 to {count - 1}")
    return ids


def text_columns(header: list[str], cells: list[list[str]], rules: Preprocessing) -> list[int]:
    """Those that the model was trained on, or else the only ones that can be meant."""
    keys = list(map(heading_key, header))
    count = max(1 + rules.pairs, len(rules.columns))  # until there is a model, only these say
    for headings in (rules.columns, *(PAIR_HEADINGS if rules.pairs else [("text",)])):
        wanted = list(map(heading_key, headings))
        if len(wanted) == count and set(wanted) <= set(keys):
            return list(map(keys.index, wanted))
    named = [column for column, key in enumerate(keys) if key in TEXT_HEADINGS]
    every = list(range(len(keys)))
    prose = [column for column in every if _is_prose(cells[column])]
    for columns in (named, prose, every):
        if len(columns) == count:
            return columns
    shown = some([header[column] for column in (prose if len(prose) > count else every)], 12)
    what = "two hold the pairs" if rules.pairs else "holds the texts"
    raise UserError(f"of {shown}, which {what}?")


def _is_prose(cells: list[str]) -> bool:
    """A category's name may have several words too, but it comes again and again."""
    filled = list(filter(None, cells))
    is_varied = len(set(filled)) > len(filled) / 4
    return is_varied and sum(bool(re.search(PROSE, cell)) for cell in filled) > len(filled) / 2
