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

MAX_BYTES = 4 * (MAX_CHARACTERS + 1)  # in UTF-8, with a byte-order mark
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
    """A file's byte-order mark is no part of its text."""
    too_long = InputTooLarge(f"the text is past the limit of {MAX_CHARACTERS:,} characters")
    if len(given) > MAX_BYTES:
        raise too_long
    try:
        text = given.encode().decode() if isinstance(given, str) else given.decode("utf-8-sig")
    except UnicodeError:
        raise BadInput("the text is not UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise too_long
    if not text.strip():
        raise BadInput("the text is empty")
    return text


def tokenized(text: str, rules: Preprocessing) -> Tensors:
    """The inputs for one text, or for a pair, cut off at `preprocess.size`."""
    return cut_to_size(text, rules)[0]


def cut_to_size(text: str, rules: Preprocessing) -> tuple[Tensors, bool]:
    """The inputs, and whether they leave anything out."""
    whole = _parts(text, rules)
    parts = [part[: _LONGEST_TOKEN * rules.size] for part in whole]
    encoding = tokenizer_of(rules.tokenizer, rules.size).encode(*parts)
    is_cut = any(part[len(own) :].strip() for part, own in zip(whole, parts, strict=True))
    if len(encoding) == rules.size and not is_cut:
        is_cut = len(tokenizer_of(rules.tokenizer, rules.size + 1).encode(*parts)) > rules.size
    return as_inputs(encoding.ids, encoding.type_ids), is_cut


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
