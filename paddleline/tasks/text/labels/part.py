"""Reads a data set of labelled texts, for `init`, `check` and the prepare stage."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paddleline.config.section import NO_INPUT
from paddleline.errors import LineError, UserError
from paddleline.labels.audit import examples_by_kind, problem_summary
from paddleline.labels.listing import Unclear
from paddleline.labels.part import Labelled, LabelsPart, Prepared
from paddleline.tasks.text.labels.audit import TextAudit
from paddleline.tasks.text.labels.files import (
    data_files,
    is_media,
    is_mostly_media,
    opened,
)
from paddleline.tasks.text.labels.layouts import list_texts
from paddleline.tasks.text.labels.listing import TextListing
from paddleline.tasks.text.labels.params import PrepareParams, WrittenParams

_SNIFFED_BYTES = 20_000


class WrittenLabels(LabelsPart):
    """What the tasks with texts do alike."""

    reads_corrections = True
    audit_class: type[TextAudit]
    params_class: type[WrittenParams]

    @abstractmethod
    def read(self, params: Any) -> TextListing: ...

    def listed(self, params: Any) -> TextListing:
        listing = self.read(params)
        if params.classes:
            listing.declare_classes(params.classes)
        return listing

    def recognises(self, source: Path, labels: Path | None) -> bool:
        params = self.params_class(source=source, labels=labels or NO_INPUT, classes=[])
        try:
            holder, names = opened(params)
            if is_mostly_media(names) or (labels and labels.is_dir()):
                return False
            for name in data_files(names)[:3]:
                if _names_media(holder.read(name, _SNIFFED_BYTES)):
                    return False
            return self.is_own(params)
        except (UserError, OSError):
            return False

    def is_own(self, params: Any) -> bool:
        return bool(self.read(params).classes())

    def located(self, source: Path, labels: Path | None) -> tuple[Path, Path | None]:
        return labels or source, None

    def preview(self, params: Any) -> Iterator[str]:
        listing = self.listed(params)
        yield from listing.description()
        yield from problem_summary([*listing.unusable, *listing.remarks])

    def audit(self, params: Any, memo_dir: Path | None = None) -> TextAudit:
        return self.audit_class.of(self.listed(params), params, for_training=True)

    def prepared(self, audit: TextAudit, params: Any) -> Prepared:
        return Prepared(audit.manifest(), examples_by_kind(audit.problems))

    def labelled(self, params: Any) -> Labelled:
        audit = self.audit_class.of(self.listed(params), params, for_training=False)
        if audit.blockers:
            raise UserError(audit.blockers[0])
        return Labelled(audit.manifest(), [*audit.reading, *problem_summary(audit.left_out())])

    def refused(self, error: UserError) -> TextAudit:
        return self.audit_class.refused(error)


def _names_media(start: bytes) -> bool:
    """Whether many of a file's lines do, as those of a label file for images."""
    names = re.findall(rb"[\w-]\.\w{3,4}\b(?!/)", start)
    return sum(is_media(name.decode()) for name in names) > start.count(b"\n") / 20


class TextLabels(WrittenLabels):
    audit_class = TextAudit
    params_class = PrepareParams

    def read(self, params: PrepareParams) -> TextListing:
        return list_texts(params)

    def is_own(self, params: PrepareParams) -> bool:
        try:
            listing = self.read(params)
        except (Unclear, LineError):  # of which this task can say more than the default one
            return True
        return any(re.search(r"[^\W\d]{2}", text) for text in listing.texts.values())


PART = TextLabels()
