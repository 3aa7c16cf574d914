"""Reads a data set of boxes, for `init`, `check` and the prepare stage."""

from collections.abc import Iterator
from pathlib import Path

from paddleline.errors import UserError
from paddleline.tasks.detection.labels.audit import BoxAudit, audit_boxes
from paddleline.vision.labels.audit import problem_summary
from paddleline.vision.labels.drawn import DrawnLabels
from paddleline.vision.labels.objects.files import holds_boxes
from paddleline.vision.labels.objects.listing import list_boxes
from paddleline.vision.labels.objects.params import PrepareParams


class BoxLabels(DrawnLabels):
    def recognises(self, source: Path, labels: Path | None) -> bool:
        return holds_boxes(source, labels)

    def preview(self, params: PrepareParams) -> Iterator[str]:
        listing = list_boxes(params).listing
        yield from listing.description()
        yield from problem_summary([*listing.unusable, *listing.remarks])

    def audited(self, params: PrepareParams, memo_dir: Path | None, for_training: bool) -> BoxAudit:
        return audit_boxes(list_boxes(params), params, memo_dir, for_training)

    def refused(self, error: UserError) -> BoxAudit:
        return BoxAudit.refused(error)


PART = BoxLabels()
