"""Reads a data set of boxes, for `init`, `check` and the prepare stage."""

from collections.abc import Iterator
from pathlib import Path

from paddleline.config.section import given
from paddleline.errors import UserError
from paddleline.labels.part import Labelled, LabelsPart, Prepared
from paddleline.tasks.detection.labels.audit import SHEET_SIDE, BoxAudit, audit_boxes
from paddleline.tasks.detection.labels.files import holds_boxes
from paddleline.tasks.detection.labels.listing import list_boxes
from paddleline.tasks.detection.labels.params import PrepareParams
from paddleline.vision.images.thumbnails import thumbnail
from paddleline.vision.labels.audit import problem_summary
from paddleline.vision.labels.illustrations import illustrated
from paddleline.vision.labels.tracking import require_tracked


class BoxLabels(LabelsPart):
    def recognises(self, source: Path, labels: Path | None) -> bool:
        return holds_boxes(source, labels)

    def preview(self, params: PrepareParams) -> Iterator[str]:
        listing = list_boxes(params).listing
        yield from listing.description()
        yield from problem_summary([*listing.unusable, *listing.remarks])

    def audit(self, params: PrepareParams, memo_dir: Path | None = None) -> BoxAudit:
        return audit_boxes(list_boxes(params), params, memo_dir, for_training=True)

    def prepared(self, audit: BoxAudit, params: PrepareParams) -> Prepared:
        assert audit.listed
        require_tracked(audit.source, audit.listed.listing, given(params.labels))
        samples = [thumbnail(pixels, SHEET_SIDE) for pixels in audit.drawn_samples()]
        pictures = {"problems": illustrated(audit.problems, audit.source), "samples": samples}
        return Prepared(audit.manifest(), pictures)

    def labelled(self, params: PrepareParams) -> Labelled:
        audit = audit_boxes(list_boxes(params), params, None, for_training=False)
        if audit.blockers:
            raise UserError(audit.blockers[0])
        return Labelled(audit.manifest(), [*audit.reading, *problem_summary(audit.left_out())])

    def refused(self, error: UserError) -> BoxAudit:
        return BoxAudit.refused(error)


PART = BoxLabels()
