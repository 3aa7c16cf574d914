"""Reads a data set of masks, for `init`, `check` and the prepare stage."""

from pathlib import Path

from paddleline.image_labels.drawn import DrawnLabels
from paddleline.image_labels.mask_files.reading import kind_of_masks, list_masks
from paddleline.tasks.segmentation.labels.audit import MaskAudit, audit_masks


class MaskLabels(DrawnLabels):
    audit_class = MaskAudit
    listed = staticmethod(list_masks)
    inspected = staticmethod(audit_masks)

    def recognises(self, source: Path, labels: Path | None) -> bool:
        """Outlines are not claimed, as they are of single objects."""
        return kind_of_masks(source, labels) == "classes"


PART = MaskLabels()
