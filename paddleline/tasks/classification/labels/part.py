"""Reads a data set of labelled images, for `init`, `check` and the prepare stage."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from paddleline.config.section import given
from paddleline.errors import UserError
from paddleline.labels.audit import problem_summary
from paddleline.labels.corrections import Corrections, WholeSamples, corrections_for
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.params import from_flags
from paddleline.labels.part import Labelled, LabelsPart, Prepared
from paddleline.labels.tracking import require_tracked
from paddleline.sources.manifest import Manifest
from paddleline.sources.source import Source
from paddleline.tasks.classification import MULTI_LABEL, SINGLE_LABEL
from paddleline.tasks.classification.labels.audit import Audit, audit_dataset
from paddleline.tasks.classification.labels.locate import open_dataset
from paddleline.tasks.classification.labels.params import PrepareParams
from paddleline.vision.images.decode import Pixels, decode
from paddleline.vision.images.depth import ValueRange
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.illustrations import illustrated
from paddleline.vision.labels.inspection import inspect_images


@dataclass(frozen=True, kw_only=True)
class SourceAudit(Audit):
    """With the data that it is about, so that an archive is listed only once."""

    kinds: ClassVar[tuple[str, str]] = SINGLE_LABEL, MULTI_LABEL

    source: Any = None  # and its listing, of data that could be listed
    listing: Any = None

    def manifest(self) -> Manifest:
        kind = self.kinds[self.multi_label]
        encoding = self.source.name_encoding
        return Manifest(kind, self.classes, list(self.samples()), encoding, found=self.found())


class ImageLabels(LabelsPart):
    reads_corrections = True
    audit_class = SourceAudit

    def listed(self, params: PrepareParams) -> tuple[Source, Listing]:
        return open_dataset(params.source, given(params.labels), params.lists, params)

    def inspected(
        self, listing: Listing, source: Source, memo_dir: Path | None
    ) -> tuple[list[Inspected], list[Problem]]:
        return inspect_images(listing.entries, source, memo_dir)

    def picture_of(self, value_range: ValueRange, data: bytes) -> Pixels:
        return decode(data, value_range=value_range)

    def opened(self, params: PrepareParams) -> tuple[Source, Listing, Corrections]:
        source, listing = self.listed(params)
        if params.classes:
            listing.declare_classes(params.classes)
        corrections = corrections_for(params, listing)
        WholeSamples(corrections, listing)  # which names a fault before any image is opened
        return source, listing, corrections

    def can_read(self, settings: Mapping[str, Any]) -> bool:
        try:
            _, listing, _ = self.opened(from_flags(PrepareParams, dict(settings)))
        except UserError:
            return False
        has_images = any(has_image_suffix(entry.file) for entry in listing.entries)
        return has_images and len(listing.classes()) > 1

    def preview(self, params: PrepareParams) -> Iterator[str]:
        _, listing, corrections = self.opened(params)
        yield from listing.description()
        yield from corrections.description()
        yield from problem_summary([*listing.unusable, *listing.remarks, *corrections.remarks])

    def audit(self, params: PrepareParams, memo_dir: Path | None = None) -> SourceAudit:
        return self._audited(params, memo_dir, for_training=True)

    def prepared(self, audit: SourceAudit, params: PrepareParams) -> Prepared:
        require_tracked(audit.source, audit.listing, given(params.labels))
        picture_of = partial(self.picture_of, audit.value_range)
        return Prepared(audit.manifest(), illustrated(audit.problems, audit.source, picture_of))

    def labelled(self, params: PrepareParams) -> Labelled:
        audit = self._audited(params, None, for_training=False)
        if audit.blockers:
            raise UserError(audit.blockers[0])
        return Labelled(audit.manifest(), [*audit.reading, *problem_summary(audit.left_out())])

    def refused(self, error: UserError) -> Audit:
        return self.audit_class.refused(error)

    def _audited(
        self, params: PrepareParams, memo_dir: Path | None, for_training: bool
    ) -> SourceAudit:
        source, listing, corrections = self.opened(params)
        audit = audit_dataset(
            source,
            listing,
            params.splits,
            params.max_unusable,
            corrections=corrections,
            for_training=for_training,
            inspected=self.inspected(listing, source, memo_dir),
        )
        return self.audit_class(**vars(audit), source=source, listing=listing)


PART = ImageLabels()
