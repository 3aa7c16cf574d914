"""A user's file as bytes, text, lines, JSON or XML. It is read block by block."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import cached_property
from io import IncrementalNewlineDecoder
from itertools import chain
from typing import Any
from xml.etree import ElementTree

from paddleline.errors import LineError, UserError
from paddleline.labels.listing import Problem
from paddleline.labels.params import setting
from paddleline.sources.archives import FAULTS
from paddleline.sources.source import Source

MAX_BYTES = 10**9
MAX_LINE = 100_000  # characters, in a list of files or of classes
_BLOCK_BYTES = 2**18
_CONTENT = re.compile(r"[^\s,;|\x1a\ufeff\0]")  # a spreadsheet saves an empty row as separators

Line = tuple[int, str]  # after its number


class LabelFile:
    def __init__(
        self, holder: Source, name: str, encoding: str | None = None, errors: str = "strict"
    ) -> None:
        self.holder = holder
        self.name = name
        self.encoding = encoding  # unless it is given, None while the text is ASCII
        self.remarks: list[Problem] = []
        self._errors = errors

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().endswith(suffixes)

    def data(self) -> bytes:
        return b"".join(self._blocks())

    @cached_property
    def text(self) -> str:
        return "".join(self._pieces())

    def lines(self, limit: int = MAX_LINE) -> Iterator[str]:
        """Without their line breaks."""
        count = 0
        begun: list[str] = []
        for piece in chain(self._pieces(), "\n"):
            *whole, rest = piece.split("\n")
            if whole:
                whole[0] = "".join([*begun, whole[0]])
                begun.clear()
            begun.append(rest)
            for place, length in enumerate([*map(len, whole), sum(map(len, begun))], count + 1):
                if length > limit:
                    raise LineError(
                        self.name, place, f"the line is over {limit:,} characters long."
                    )
            count += len(whole)
            yield from whole

    def listed(self) -> Iterator[Line]:
        """The lines of a list that say something."""
        return numbered(map(without_clutter, self.lines()))

    def json(self) -> Any:
        return parsed_json(self.text, self.name)

    def xml(self) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self.text.strip())
        except ElementTree.ParseError as error:
            raise LineError(self.name, error.position[0], f"not valid XML: {error}.") from None

    def _blocks(self) -> Iterator[bytes]:
        try:
            size = self.holder.size(self.name)
            if size > MAX_BYTES:
                raise UserError(f"{self.name} is past a file's limit of {MAX_BYTES // 10**9} GB.")
            with self.holder.open(self.name) as file:
                for start in range(0, size, _BLOCK_BYTES):
                    yield file.read(min(_BLOCK_BYTES, size - start))
        except (OSError, RuntimeError, *FAULTS) as error:  # RuntimeError: a zip's password
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"{self.holder.path / self.name}: {cause}.") from None

    def _pieces(self) -> Iterator[str]:
        """ASCII reads the same in all encodings, so a guess waits for the first other block."""
        decoder = None
        newlines = IncrementalNewlineDecoder(None, translate=True)
        line = 1
        for place, block in enumerate(chain(self._blocks(), [b""])):
            if not self.encoding and (not block.isascii() or b"\0" in block):
                self._guess_encoding(block)
            if self.encoding and not decoder:
                decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
            try:
                text = decoder.decode(block, final=not block) if decoder else block.decode()
            except UnicodeError as error:
                line += block.count(b"\n", 0, getattr(error, "start", 0))
                cause = f"the text is not {self.encoding}. Name its encoding with"
                raise LineError(self.name, line, f"{cause} {setting('encoding')}.") from None
            line += text.count("\n")
            text = newlines.decode(text if place else text.lstrip("\ufeff"), final=not block)
            yield text.rstrip("\x1a\0") if len(block) < _BLOCK_BYTES else text

    def _guess_encoding(self, block: bytes) -> None:
        encoding = self.encoding = self.holder.encoding_of(block)
        word = re.search(r"\w*[^\0-~]\w*", block.decode(encoding, "replace"))
        if word and not encoding.startswith("utf"):
            remark = Problem.of_encoding(self.name, encoding, word[0][:40], setting("encoding"))
            self.remarks.append(remark)


def without_clutter(line: str) -> str:
    """Nothing, for a comment, a code fence or an empty row."""
    line = line.strip("\ufeff\0\x1a").rstrip()
    return line if _CONTENT.search(line) and not line.startswith(("# ", "```")) else ""


def numbered(lines: Iterator[str]) -> Iterator[Line]:
    """Those that are not blank."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def parsed_json(text: str, filename: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is nested too deeply, or holds too long a number")
        line = first_line + getattr(error, "lineno", 1) - 1
        raise LineError(filename, line, f"not valid JSON: {cause}.") from None
