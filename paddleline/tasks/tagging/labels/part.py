"""Reads a data set of texts with spans, for `init`, `check` and the prepare stage."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from paddleline.labels.corrections import Corrections, Row
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Entry, Problem
from paddleline.labels.records import JSON_SUFFIXES
from paddleline.tasks.tagging import TASK
from paddleline.tasks.tagging.labels.conll import read_conll
from paddleline.tasks.tagging.labels.correcting import correct_spans
from paddleline.tasks.tagging.labels.listing import SpanListing
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.tagging.labels.records import read_records
from paddleline.tasks.text.labels.audit import TextAudit
from paddleline.tasks.text.labels.files import data_files, decoded, opened, read_files
from paddleline.tasks.text.labels.listing import TextListing
from paddleline.tasks.text.labels.part import WrittenLabels


@dataclass(frozen=True)
class SpanAudit(TextAudit):
    task: ClassVar[str] = TASK

    @classmethod
    def corrector(
        cls, corrections: Corrections, listing: Any
    ) -> Callable[[Inspected, list[Row]], None]:
        return partial(correct_spans, corrections, listing)

    @classmethod
    def untrainable(cls, texts: list[Inspected]) -> Iterator[str]:
        if not any(text.entry.labels for text in texts if text.entry.split == "val"):
            yield "No text with a span could be held out. Add texts, or a val split that has spans."

    @classmethod
    def length_problems(cls, listing: TextListing) -> Iterator[Problem]:
        return iter(())  # a long text is taken in windows

    def counts(self) -> Counter[str]:
        entries = (text.entry for text in self.usable)
        return Counter(span.name for entry in entries for span in self.listing.spans_of(entry))

    def kind(self) -> str:
        return TASK

    def target(self, entry: Entry, ids: dict[str, int]) -> Any:
        return tuple((own.start, own.end, ids[own.name]) for own in self.listing.spans_of(entry))


class SpanLabels(WrittenLabels):
    audit_class = SpanAudit
    params_class = PrepareParams

    def read(self, params: PrepareParams) -> SpanListing:
        source, names = opened(params)
        listing = SpanListing("conll")

        def read_file(name: str, data: bytes) -> None:
            is_json = name.lower().endswith(JSON_SUFFIXES)
            as_spans = params.layout == "spans" or (params.layout == "auto" and is_json)
            text = decoded(data, name, params, listing)
            (read_records if as_spans else read_conll)(text, name, params, listing)

        read_files(source, data_files(names), params, listing, read_file)
        listing.merge_spellings()
        return listing


PART = SpanLabels()
