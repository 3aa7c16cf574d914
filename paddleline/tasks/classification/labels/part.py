"""Reads a data set of labelled images, for `init`, `check` and the prepare stage."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paddleline.config.section import given
from paddleline.errors import UserError
from paddleline.labels.listing import Listing
from paddleline.labels.params import from_flags
from paddleline.labels.part import Labelled, LabelsPart, Prepared
from paddleline.sources.manifest import Manifest
from paddleline.sources.source import Source
from paddleline.tasks.classification import MULTI_LABEL, SINGLE_LABEL
from paddleline.tasks.classification.labels.audit import Audit, audit_dataset
from paddleline.tasks.classification.labels.locate import open_dataset
from paddleline.tasks.classification.labels.params import PrepareParams
from paddleline.vision.labels.audit import problem_summary
from paddleline.vision.labels.corrections import Corrections, read_corrections
from paddleline.vision.labels.illustrations import illustrated
from paddleline.vision.labels.tracking import require_tracked


@dataclass(frozen=True, kw_only=True)
class SourceAudit(Audit):
    """With the data that it is about, so that an archive is listed only once."""

    source: Source
    listing: Listing

    def manifest(self) -> Manifest:
        kind = MULTI_LABEL if self.multi_label else SINGLE_LABEL
        return Manifest(kind, self.classes, list(self.samples()), self.source.name_encoding)


class ImageLabels(LabelsPart):
    reads_corrections = True

    def can_read(self, settings: Mapping[str, Any]) -> bool:
        try:
            _, listing, _ = _opened(from_flags(PrepareParams, dict(settings)))
        except UserError:
            return False
        return len(listing.classes()) > 1

    def preview(self, params: PrepareParams) -> Iterator[str]:
        _, listing, corrections = _opened(params)
        yield from listing.description()
        yield from corrections.description()
        yield from problem_summary([*listing.unusable, *listing.remarks, *corrections.remarks])

    def audit(self, params: PrepareParams, memo_dir: Path | None = None) -> SourceAudit:
        return _audited(params, memo_dir, for_training=True)

    def prepared(self, audit: SourceAudit, params: PrepareParams) -> Prepared:
        require_tracked(audit.source, audit.listing, given(params.labels))
        return Prepared(audit.manifest(), illustrated(audit.problems, audit.source))

    def labelled(self, params: PrepareParams) -> Labelled:
        audit = _audited(params, None, for_training=False)
        if audit.blockers:
            raise UserError(audit.blockers[0])
        return Labelled(audit.manifest(), [*audit.reading, *problem_summary(audit.left_out())])

    def refused(self, error: UserError) -> Audit:
        return Audit.refused(error)


def _opened(params: PrepareParams) -> tuple[Source, Listing, Corrections]:
    source, listing = open_dataset(params.source, given(params.labels), params.lists, params)
    if params.classes:
        listing.declare_classes(params.classes)
    path = given(params.corrections)
    return source, listing, read_corrections(path, source, listing) if path else Corrections()


def _audited(params: PrepareParams, memo_dir: Path | None, for_training: bool) -> SourceAudit:
    source, listing, corrections = _opened(params)
    audit = audit_dataset(
        source, listing, params.splits, params.max_unusable, memo_dir, corrections, for_training
    )
    return SourceAudit(**vars(audit), source=source, listing=listing)


PART = ImageLabels()
