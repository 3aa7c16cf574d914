"""Finds how a tool counted characters, from which way of counting leaves the spans whole."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from paddleline.labels.listing import Entry, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.tasks.tagging.labels.listing import Span, SpanListing

MOST_CUT = 0.25  # of the spans. With more that cut a word, their numbers mean something else.
_WITHIN_WORD = re.compile(r"[^\W_\u0e00-\U0010ffff]{2}")  # other scripts have no spaces to go by


class Written(NamedTuple):
    """A text with its spans as the file has them, each with the words that it quotes, if any."""

    entry: Entry
    text: str
    spans: list[tuple[Span, str | None]]

    @classmethod
    def of_words(cls, entry: Entry, text: str, spans: list[Span]) -> "Written":
        return cls(entry, text, [(span, text[span.start : span.end]) for span in spans])


class _Count(NamedTuple):
    title: str
    width: Callable[[str], int] | None = None  # of a character
    past_end: int = 0

    def spans(self, written: Written) -> list[Span]:
        text = written.text
        spans = [span._replace(end=span.end + self.past_end) for span, _ in written.spans]
        if not self.width or not spans or (text.isascii() and "\n" not in text):
            return spans
        starts = [0, *accumulate(map(self.width, text))]

        def place(offset: int) -> int:
            return bisect_left(starts, offset) if offset >= 0 else offset

        return [Span(place(start), place(end), name) for start, end, name in spans]


_COUNTS = (
    _Count("characters"),
    _Count("characters, with an emoji as two", lambda own: 1 + (own > "\uffff")),
    _Count("characters, with a line break as two", lambda own: 1 + (own == "\n")),
    _Count("characters, with a line break as one", lambda own: own != "\r"),
    _Count("bytes", lambda own: len(own.encode(errors="replace"))),
    _Count("characters, each up to and with its end", past_end=1),
)


def add_placed(texts: list[Written], listing: SpanListing, is_trusted: bool) -> None:
    """One count serves the data set, but a span that quotes its words takes any that finds them."""

    def faults(count: _Count) -> int:
        found = (
            (own, pair) for own in texts for pair in zip(count.spans(own), own.spans, strict=True)
        )
        return sum(not _fits(span, quoted, own.text) for own, (span, (_, quoted)) in found)

    usual = min(_COUNTS, key=faults) if faults(_COUNTS[0]) else _COUNTS[0]
    if usual is not _COUNTS[0]:
        listing.facts.append(f"The spans count {usual.title}")
    cut = []
    for own in texts:
        quotes = [quoted for _, quoted in own.spans]
        for count in (usual, *_COUNTS) if any(quotes) else (usual,):
            spans = count.spans(own)
            wrong = [
                (s, q) for s, q in zip(spans, quotes, strict=True) if not _fits(s, q, own.text)
            ]
            if not wrong:
                break
        if wrong and any(quotes):
            cause = f"a span quotes {wrong[0][1]!r}, but its offsets point at other characters"
            listing.refuse(own.entry, "unreadable", cause)
            continue
        cut += [(own.entry, own.text[span.start : span.end]) for span, _ in wrong]
        listing.add_tagged(own.entry, own.text, spans)
    if len(cut) > max(3, MOST_CUT * sum(len(own.spans) for own in texts)) and not is_trusted:
        entry, words = cut[0]
        raise Unclear(
            f"{len(cut):,} spans cut a word or leave their text, as {words!r} in {entry.file}. "
            "Were the texts changed after they were labelled? To take the spans as they are, set "
            f"{setting('layout', 'spans')}."
        )
    listing.remarks += [
        Problem.of(entry, "cut_word", f"{words!r} cuts a word") for entry, words in cut if words
    ]


def _fits(span: Span, quoted: str | None, text: str) -> bool:
    inner = text[span.start : span.end]
    if quoted:  # Label Studio quotes a line break as a backslash and an n
        return inner.replace("\n", "\\n").split() == quoted.replace("\n", "\\n").split()
    edges = (text[max(place - 1, 0) : place + 1] for place in span[:2])
    return 0 <= span.start < span.end <= len(text) and not any(map(_WITHIN_WORD.match, edges))
