"""Reads a data set of texts with spans, for `init`, `check` and the prepare stage."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from paddleline.config.section import NO_INPUT
from paddleline.errors import UserError
from paddleline.labels.corrections import Corrections, Corrector
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Unclear
from paddleline.tasks.tagging import TASK
from paddleline.tasks.tagging.labels.correcting import correct_spans
from paddleline.tasks.tagging.labels.layouts import list_spans
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.tagging.labels.records import NumberedTags
from paddleline.tasks.text.labels.audit import TextAudit
from paddleline.tasks.text.labels.files import opened
from paddleline.tasks.text.labels.part import WrittenLabels

_CONLL_SUFFIXES = (".conll", ".conllu", ".bio", ".iob", ".iob2", ".bmes")


@dataclass
class SpanAudit(TextAudit):
    task: ClassVar[str] = TASK

    def corrector(self, corrections: Corrections) -> Corrector:
        return partial(correct_spans, corrections, self.listing)

    def why_untrainable(self) -> str | None:
        if any(text.entry.labels for text in self.usable if text.entry.split == "val"):
            return None
        return "No text with a span could be held out. Add texts, or a val split that has spans."

    def counts(self) -> Counter[str]:
        entries = (text.entry for text in self.usable)
        return Counter(span.name for entry in entries for span in self.listing.spans_of(entry))

    def target(self, sample: Inspected, ids: dict[str, int]) -> Any:
        spans = self.listing.spans_of(sample.entry)
        return tuple((own.start, own.end, ids[own.name]) for own in spans)


class SpanLabels(WrittenLabels):
    audit_class = SpanAudit
    params_class = PrepareParams
    read = staticmethod(list_spans)

    def recognises(self, source: Path, labels: Path | None) -> bool:
        try:
            sample = self.sample_of(source, labels)
        except (NumberedTags, Unclear):  # of which this task can say the most
            return True
        except (UserError, OSError):
            return False
        return bool(sample and (sample.classes() or sample.unusable))

    def resembles(self, source: Path, labels: Path | None) -> bool:
        _, names = opened(PrepareParams(source=source, labels=labels or NO_INPUT, classes=[]))
        return any(name.lower().endswith(_CONLL_SUFFIXES) for name in names)


PART = SpanLabels()
