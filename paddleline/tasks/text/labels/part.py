"""Reads a data set of labelled texts, for `init`, `check` and the prepare stage."""

import gc
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from paddleline.config.section import NO_INPUT
from paddleline.data.files import is_media
from paddleline.errors import UserError
from paddleline.labels.audit import ListedLabels, examples_by_kind
from paddleline.labels.part import Prepared
from paddleline.tasks.text.labels.audit import TextAudit, inspect_texts, length_problems
from paddleline.tasks.text.labels.files import data_files, opened
from paddleline.tasks.text.labels.layouts import list_texts
from paddleline.tasks.text.labels.listing import TextListing
from paddleline.tasks.text.labels.params import PrepareParams, WrittenParams

_SNIFFED_BYTES = 20_000
_FEW_MEDIA = 5  # a logo or a plot may lie beside the texts


class WrittenLabels(ListedLabels):
    """What the tasks with texts do alike."""

    params_class: type[WrittenParams]
    _previewed: tuple[Any, TextListing] | None = None

    @abstractmethod
    def read(self, params: Any, is_sample: bool = False) -> TextListing: ...

    def listed(self, params: Any) -> TextListing:
        if self._previewed and self._previewed[0] is params:
            return self._previewed[1]
        listing = self.read(params)
        if params.classes:
            listing.declare_classes(params.classes)
        return listing

    def preview(self, params: Any) -> Iterator[str]:
        self._previewed = params, self.listed(params)  # `init` then fits its recipe to it
        return super().preview(params)

    def previewed(self, params: Any) -> TextListing:
        """The listing of the last preview, which is then let go."""
        listing = self.listed(params)
        self._previewed = None
        return listing

    def audit(self, params: Any, memo_dir: Path | None = None, for_training: bool = True) -> Any:
        gc.disable()  # it would spend a third of the time on millions of rows that have no cycles
        try:
            return super().audit(params, memo_dir, for_training)
        finally:
            gc.enable()

    def inspected(self, listing: TextListing, params: Any, memo_dir: Path | None) -> Any:
        return self.audit_class(listing, inspect_texts(listing))

    def prepared(self, audit: TextAudit, params: Any) -> Prepared:
        return Prepared(audit.manifest(), examples_by_kind(audit.problems))

    def located(self, source: Path, labels: Path | None) -> tuple[Path, Path | None]:
        return labels or source, None

    def sample_of(self, source: Path, labels: Path | None) -> TextListing | None:
        """The start of the data. None if it has or names images or clips."""
        params = self.params_class(source=source, labels=labels or NO_INPUT, classes=[])
        holder, names = opened(params)
        media = sum(map(is_media, names))
        if media > _FEW_MEDIA or media >= len(names) / 2 or (labels and labels.is_dir()):
            return None
        if any(_names_media(holder.read(name, _SNIFFED_BYTES)) for name in data_files(names)[:3]):
            return None
        return self.read(params, is_sample=True)


def _names_media(start: bytes) -> bool:
    """Whether many of a file's lines do, as those of a label file for images."""
    names = re.findall(rb"[\w-]\.\w{3,4}\b(?!/)", start)
    return sum(is_media(name.decode()) for name in names) > start.count(b"\n") / 20


class TextLabels(WrittenLabels):
    audit_class = TextAudit
    params_class = PrepareParams
    read = staticmethod(list_texts)

    def inspected(self, listing: TextListing, params: Any, memo_dir: Path | None) -> TextAudit:
        return TextAudit(listing, inspect_texts(listing), list(length_problems(listing)))

    def recognises(self, source: Path, labels: Path | None) -> bool:
        with suppress(UserError, OSError):
            sample = self.sample_of(source, labels)
            return bool(sample and any(re.search(r"[^\W\d]{2}", t) for t in sample.texts.values()))
        return False

    def resembles(self, source: Path, labels: Path | None) -> bool:
        holder, names = opened(PrepareParams(source=source, labels=labels or NO_INPUT, classes=[]))
        with suppress(OSError):
            heads = {
                name: holder.read(name, _SNIFFED_BYTES) for name in (data_files(names) or names)[:3]
            }
            return any(
                name.lower().endswith((".xlsx", ".parquet")) or b"\0\0" not in head
                for name, head in heads.items()
                if not is_media(name)
            )
        return False


PART = TextLabels()
