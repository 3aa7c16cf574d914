"""Reads a data set of boxes, for `init`, `check` and the prepare stage."""

from functools import partial
from pathlib import Path

from paddleline.tasks.detection.labels.audit import BoxAudit, audit_boxes
from paddleline.vision.labels.drawn import DrawnLabels
from paddleline.vision.labels.mask_files.reading import kind_of_masks
from paddleline.vision.labels.objects.files import holds_boxes
from paddleline.vision.labels.objects.listing import BoxListing, list_boxes


class BoxLabels(DrawnLabels):
    audit_class = BoxAudit
    listed = staticmethod(list_boxes)

    def inspected(self, listing: BoxListing, params: object, memo_dir: Path | None) -> BoxAudit:
        return audit_boxes(listing, memo_dir)

    def recognises(self, source: Path, labels: Path | None) -> bool:
        """Outlines beside masks of classes are what those were made from."""
        are_outlines = partial(holds_boxes, source, labels, outlined=True)
        return holds_boxes(source, labels) and not (
            are_outlines() and kind_of_masks(source, labels) == "classes"
        )


PART = BoxLabels()
