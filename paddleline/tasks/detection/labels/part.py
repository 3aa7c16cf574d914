"""Reads a data set of boxes, for `init`, `check` and the prepare stage."""

from functools import partial
from pathlib import Path

from paddleline.image_labels.drawn import DrawnLabels
from paddleline.image_labels.mask_files.reading import kind_of_masks
from paddleline.image_labels.objects.files import holds_boxes
from paddleline.image_labels.objects.listing import BoxListing, list_boxes
from paddleline.tasks.detection.labels.audit import BoxAudit, audit_boxes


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
