"""Texts with their spans, which count characters as Python does: an emoji is one."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from paddleline.data.names import class_finder
from paddleline.labels.listing import Entry, Problem
from paddleline.sources.text import tidy
from paddleline.tasks.text.labels.listing import TextListing


class Span(NamedTuple):
    start: int
    end: int  # just past its last character
    name: str


@dataclass
class SpanListing(TextListing):
    by_file: ClassVar[tuple[str, ...]] = ("texts", "spans")

    spans: dict[str, list[Span]] = field(default_factory=dict)  # by the entry's file

    def add_tagged(self, entry: Entry, text: str, spans: list[Span]) -> None:
        for span in spans:
            if not 0 <= span.start < span.end <= len(text):
                cause = f"the span {span.start} to {span.end} is not in its {len(text)} characters"
                return self.refuse(entry, "bad_span", cause)
        kept: list[Span] = []
        trimmed = {_trimmed(span, text) for span in spans if text[span.start : span.end].strip()}
        for span in sorted(trimmed, key=lambda own: (own.start - own.end, own)):
            if any(span.start < other.end and other.start < span.end for other in kept):
                cause = f"{text[span.start : span.end]!r} is left out, as another span overlaps it"
                self.remarks.append(Problem.of(entry, "overlap", cause))
            else:
                kept.append(span)
        entry.labels = tuple(sorted({span.name for span in kept}))
        if self.add(entry, text):
            self.spans[entry.file] = sorted(kept)
        return None

    def spans_of(self, entry: Entry) -> list[Span]:
        """With each class's one spelling."""
        named = class_finder(entry.labels)
        return [
            span._replace(name=named(span.name) or span.name) for span in self.spans[entry.file]
        ]


def _trimmed(span: Span, text: str) -> Span:
    """A mouse often selects the space beside a word too."""
    inner = text[span.start : span.end]
    start = span.end - len(inner.lstrip())
    return Span(start, start + len(inner.strip()), tidy(span.name))
