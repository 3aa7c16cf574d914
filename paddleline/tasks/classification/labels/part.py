"""Reads a data set of labelled images, for `init`, `check` and the prepare stage."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from paddleline.config.section import given
from paddleline.errors import UserError
from paddleline.labels.listing import Listing
from paddleline.labels.part import LabelsPart, Prepared
from paddleline.sources.manifest import Manifest
from paddleline.sources.source import Source
from paddleline.tasks.classification import MULTI_LABEL, SINGLE_LABEL
from paddleline.tasks.classification.labels.audit import Audit, audit_dataset, problem_summary
from paddleline.tasks.classification.labels.locate import open_dataset, require_tracked
from paddleline.tasks.classification.labels.params import PrepareParams
from paddleline.vision.labels.illustrations import illustrated


@dataclass(frozen=True, kw_only=True)
class SourceAudit(Audit):
    """With the data that it is about, so that an archive is listed only once."""

    source: Source
    listing: Listing


class ImageLabels(LabelsPart):
    def preview(self, params: PrepareParams) -> Iterator[str]:
        _, listing = _opened(params)
        yield from listing.description()
        yield from problem_summary([*listing.unusable, *listing.remarks])

    def audit(self, params: PrepareParams, memo_dir: Path | None = None) -> SourceAudit:
        source, listing = _opened(params)
        audit = audit_dataset(source, listing, params.splits, params.max_unusable, memo_dir)
        return SourceAudit(**vars(audit), source=source, listing=listing)

    def prepared(self, audit: SourceAudit, params: PrepareParams) -> Prepared:
        require_tracked(audit.source, audit.listing, given(params.labels))
        kind = MULTI_LABEL if audit.multi_label else SINGLE_LABEL
        manifest = Manifest(kind, audit.classes, list(audit.samples()), audit.source.name_encoding)
        return Prepared(manifest, illustrated(audit.problems, audit.source))

    def refused(self, error: UserError) -> Audit:
        return Audit.refused(error)


def _opened(params: PrepareParams) -> tuple[Source, Listing]:
    return open_dataset(params.source, given(params.labels), params.lists, params)


PART = ImageLabels()
