"""Texts with their labels. One that is a row of a file is named after both, as `train.csv:12`."""

import re
from dataclasses import dataclass, field
from typing import ClassVar

from paddleline.errors import UserError
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.labels.params import setting
from paddleline.tasks.text import MAX_CHARACTERS, PAIR_MARK

_STRAY = re.compile("[\ud800-\udfff]")


class NotText(UserError):
    """The file is in none of the task's forms, so it may be another task's."""


class Unlabelled(NotText):
    """The file has texts and no labels, as a competition's test set does."""


@dataclass
class TextListing(Listing):
    by_file: ClassVar[tuple[str, ...]] = ("texts",)

    texts: dict[str, str] = field(default_factory=dict)  # by the entry's file
    columns: list[str] = field(default_factory=list)  # the headings that the texts stood under
    is_sample: bool = False  # whether only the start of the data is read, to recognise it by

    def add(self, entry: Entry, *parts: str) -> bool:
        """A text, or a pair. Return whether it is usable."""
        text = PAIR_MARK.join([own.replace(PAIR_MARK, " ") for own in parts])
        whole = text + "".join(entry.labels)
        if not whole.isascii() and _STRAY.search(whole):
            cause = f"it has a byte that is not text. If many do, set {setting('encoding')}"
            self.refuse(entry, "stray_byte", cause)
        elif not all(map(str.strip, parts)):
            self.refuse(entry, "empty_text", "the text is empty")
        elif len(text) > MAX_CHARACTERS:
            self.refuse(entry, "too_long", f"the text is over {MAX_CHARACTERS:,} characters long")
        else:
            self.entries.append(entry)
            self.texts[entry.file] = text
            return True
        return False

    def refuse(self, entry: Entry, kind: str, cause: str) -> None:
        self.unusable.append(Problem.of(entry, kind, cause))


def entry_at(file: str, line: int, labels: tuple[str, ...] = ()) -> Entry:
    return Entry(f"{file}:{line}", labels, line=line)
