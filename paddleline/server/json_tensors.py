"""Reads and writes a tensor's numbers as JSON, in bounded memory and in short steps.

A general parser makes an object of every value, and holds the interpreter until it has finished.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

MOST_OTHER_VALUES = 4096  # in a request, outside its arrays of numbers
_BYTES_AT_ONCE = 2**16
_VALUES_AT_ONCE = 2**13
_DATA = re.compile(rb'"data"\s{0,256}:\s{0,256}\[')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[],"))
_BRACKETS_TO_SPACES = bytes.maketrans(b"[]", b"  ")


def without_numbers(text: bytes) -> tuple[bytes, bytes | None]:
    """Cut out the first `data` that holds no text. Return the rest, with null there, and that."""
    start = _DATA.search(text)
    numbers = None
    if start:
        first = start.end() - 1
        stops = [text.find(mark, first) for mark in (b'"', b"{", b"}")]
        stop = min((stop for stop in stops if stop >= 0), default=len(text))
        last = text.rfind(b"]", first, stop) + 1
        if last and text.count(b"[", first, last) == text.count(b"]", first, last):
            numbers = text[first:last]
            text = text[:first] + b"null" + text[last:]
    if sum(map(text.count, (b",", b"[", b"{"))) > MOST_OTHER_VALUES:
        raise ValueError(
            f"the JSON has over {MOST_OTHER_VALUES:,} values beside a tensor's numbers"
        )
    return text, numbers


def read_numbers(text: bytes, shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """They may be flat, or nested as the shape says. Raises ValueError."""
    _require_shape(text.translate(None, _NOT_STRUCTURE), shape)
    parts = []
    for chunk in _chunks(text):
        values = json.loads(b"[" + chunk.translate(_BRACKETS_TO_SPACES) + b"]")
        if not set(map(type, values)) <= {int, float}:
            raise ValueError("values are numbers")
        parts.append(as_type(np.array(values), dtype))
    return np.concatenate(parts).reshape(shape)


def as_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind in "iu":
        if values.dtype.kind not in "iu" or (values.astype(dtype) != values).any():
            bounds = np.iinfo(dtype)
            raise ValueError(f"values are whole numbers from {bounds.min} to {bounds.max}")
    elif values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise ValueError("values are finite numbers")
    return values.astype(dtype, copy=False)


def written(values: np.ndarray) -> bytes:
    """As a flat array."""
    flat = values.ravel()
    starts = range(0, len(flat), _VALUES_AT_ONCE)
    parts = (json.dumps(flat[start : start + _VALUES_AT_ONCE].tolist())[1:-1] for start in starts)
    return f"[{', '.join(parts)}]".encode()


def _require_shape(structure: bytes, shape: Sequence[int]) -> None:
    """`structure` is the text's brackets and commas. The innermost lists may span several axes."""
    if structure.count(b",") != math.prod(shape) - 1:
        raise ValueError("their number differs")
    opening = structure[: len(shape) + 1]
    depth = len(opening) - len(opening.lstrip(b"["))
    expected = b"[" + b"," * (math.prod(shape[depth - 1 :]) - 1) + b"]"
    for length in reversed(shape[: depth - 1]):
        expected = b"[" + (expected + b",") * (length - 1) + expected + b"]"
    if depth > len(shape) or structure != expected:
        raise ValueError("they are nested in another shape")


def _chunks(text: bytes) -> Iterator[bytes]:
    start = 0
    while (comma := text.find(b",", start + _BYTES_AT_ONCE)) >= 0:
        yield text[start:comma]
        start = comma + 1
    yield text[start:]
