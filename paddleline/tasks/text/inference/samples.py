"""The forms in which a caller may give a text."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.errors import BadInput, UserError
from paddleline.tasks.text import PAIR_MARK
from paddleline.tasks.text.data.tokenizer import MAX_BYTES


class Line(NamedTuple):
    """Of a file that holds a text on each line."""

    file: Path
    number: int
    data: bytes


def lines_of(file: Path) -> list[Line]:
    try:
        lines = file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}. For a text itself, use --text.") from None
    if lines and b"\0" in lines[0]:
        raise UserError(f"{file} is not UTF-8 text. Save it as that.")
    return [Line(file, number, line) for number, line in enumerate(lines, 1) if line.strip()]


def content_of(sample: Any) -> str | bytes:
    if isinstance(sample, str | bytes):
        return sample
    if isinstance(sample, Line):
        return sample.data
    if isinstance(sample, os.PathLike):
        try:
            with open(sample, "rb") as file:
                return file.read(MAX_BYTES + 1)
        except OSError as error:
            raise BadInput(error.strerror) from None
    if isinstance(sample, tuple | list) and [type(part) for part in sample] == [str, str]:
        return PAIR_MARK.join(sample)
    raise BadInput(f"a text must be a string, not {type(sample).__name__}")


def origin_of(sample: Any) -> dict[str, Any]:
    """What a prediction says of it."""
    if isinstance(sample, Line):
        text = sample.data.decode(errors="replace")
        return {"file": os.fspath(sample.file), "line": sample.number, "text": text}
    if isinstance(sample, tuple):
        return {"file": None, "text": "\t".join(map(str, sample))}
    if isinstance(sample, str):
        return {"file": None, "text": sample}
    return {"file": os.fspath(sample) if isinstance(sample, os.PathLike) else None}
