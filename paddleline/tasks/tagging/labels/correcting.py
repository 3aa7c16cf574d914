"""A user's corrections to a text's spans, written as mistakes.csv has them: `class: words|...`."""

import re
from collections import Counter

from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.doubts import NO_CLASS, SEPARATOR
from paddleline.labels.inspected import Inspected
from paddleline.tasks.tagging.labels.listing import Span, SpanListing


def correct_spans(
    corrections: Corrections, listing: SpanListing, sample: Inspected, rows: list[Row]
) -> None:
    """The cell replaces all of the text's spans."""
    row, entry = rows[-1], sample.entry
    if len({own.correction for own in rows}) > 1:
        raise corrections.fault(row, f"{entry.file} has another correction on an earlier line.")
    text = listing.texts[entry.file]
    wanted = _mentions(row, corrections)
    labelled = [(own.start, own.end) for own in listing.spans[entry.file]]
    counts = Counter(words for _, words in wanted)
    places: dict[str, list[tuple[int, int]]] = {}
    # Longer ones first, so that `York` is not looked for within `New York`.
    for words in sorted(counts, key=len, reverse=True):
        taken = [place for own in places.values() for place in own]
        free = [
            (start, end)
            for start, end in _occurrences(words, text)
            if not any(start < other[1] and other[0] < end for other in taken)
        ]
        choices = (free, [place for place in free if place in labelled])
        places[words] = next((own for own in choices if len(own) == counts[words]), [])
        if not places[words]:
            cause = f"{words!r} is listed {counts[words]} times, but the text has it {len(free)}."
            raise corrections.fault(row, cause)
    listing.spans[entry.file] = sorted(Span(*places[words].pop(0), name) for name, words in wanted)
    entry.labels = tuple(sorted({name for name, _ in wanted}))


def _mentions(row: Row, corrections: Corrections) -> list[tuple[str, str]]:
    mentions = []
    for part in row.correction.split(SEPARATOR) if row.correction.lower() != NO_CLASS else ():
        written, _, words = part.partition(": " if ": " in part else ":")
        name = corrections.class_in(row, written) if words.strip() else None
        if not name:
            raise corrections.fault(row, f"write each span as `class: its words`, not {part}.")
        mentions.append((name, words.strip()))
    return mentions


def _occurrences(words: str, text: str) -> list[tuple[int, int]]:
    """As whole words, if there are any such."""
    whole = re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text)
    return [own.span() for own in list(whole) or re.finditer(re.escape(words), text)]
