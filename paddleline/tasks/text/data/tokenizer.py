"""A model's tokenizer travels in its description, so every copy of the model has the right one."""

import zlib
from base64 import b64decode, b64encode
from functools import lru_cache
from typing import Any

from paddleline.data.tensors import Tensors
from paddleline.errors import BadInput, InputTooLarge
from paddleline.extras import task_library
from paddleline.tasks.text import MAX_CHARACTERS, PAIR_MARK
from paddleline.tasks.text.data.params import Preprocessing, as_inputs

_LONGEST_TOKEN = 100  # characters, with any spaces before it


def packed(document: str) -> str:
    """From the text of a tokenizer.json."""
    return b64encode(zlib.compress(document.encode())).decode()


def unpacked(stored: str) -> str:
    return zlib.decompress(b64decode(stored)).decode()


@lru_cache(maxsize=4)
def tokenizer_of(stored: str, most_tokens: int | None = None) -> Any:
    tokenizer = task_library("tokenizers").Tokenizer.from_str(unpacked(stored))
    tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text like any other
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if most_tokens:
        tokenizer.enable_truncation(most_tokens)
    return tokenizer


def checked_text(given: str | bytes) -> str:
    if len(given) > MAX_CHARACTERS * (4 if isinstance(given, bytes) else 1):
        raise InputTooLarge(f"the text is past the limit of {MAX_CHARACTERS:,} characters")
    try:
        text = (given.encode() if isinstance(given, str) else given).decode()
    except UnicodeError:
        raise BadInput("the text is not UTF-8") from None
    if not text.strip():
        raise BadInput("the text is empty")
    return text


def tokenized(text: str, rules: Preprocessing) -> Tensors:
    """The inputs for one text, or for a pair, cut off at the rules' size."""
    parts = [part[: _LONGEST_TOKEN * rules.size] for part in _parts(text, rules)]
    encoding = tokenizer_of(rules.tokenizer, rules.size).encode(*parts)
    return as_inputs(encoding.ids, encoding.type_ids)


def _parts(text: str, rules: Preprocessing) -> list[str]:
    if not rules.pairs:
        if PAIR_MARK in text:
            raise BadInput("this is a pair of texts, but the model takes one")
        return [text]
    for mark in (PAIR_MARK, "\t", "\n"):
        parts = text.strip().split(mark)
        if len(parts) == 2:
            return parts
    raise BadInput("the model takes a pair of texts, with one tab or line break between them")
