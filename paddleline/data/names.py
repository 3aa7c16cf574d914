"""Names of classes: which spellings are the same, and a few for a message."""

import re
import unicodedata
from collections.abc import Callable, Sequence


def spelling_key(name: str) -> str:
    if len(name) == 1:
        return name
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def class_finder(classes: Sequence[str]) -> Callable[[str], str | None]:
    """Return a function from a name to the one of `classes` that it spells, if any."""
    exact = set(classes)
    by_key: dict[str, str | None] = {}
    for name in classes:
        key = unpadded(spelling_key(name))
        by_key[key] = None if key in by_key else name  # None: it could be either
    return lambda name: name if name in exact else by_key.get(unpadded(spelling_key(name)))


def heading_key(heading: str) -> str:
    """Headings are compared without case or punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


def unpadded(name: str) -> str:
    """`007` is 7."""
    if not name.isdecimal():
        return name
    return name.lstrip("0") or "0"


def some(names: list[str], most: int = 6) -> str:
    """The first few names, for a message."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
