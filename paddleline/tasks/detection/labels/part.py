"""Reads a data set of boxes, for `init`, `check` and the prepare stage."""

from pathlib import Path

from paddleline.tasks.detection.labels.audit import BoxAudit, audit_boxes
from paddleline.vision.labels.drawn import DrawnLabels
from paddleline.vision.labels.objects.files import holds_boxes
from paddleline.vision.labels.objects.listing import list_boxes


class BoxLabels(DrawnLabels):
    audit_class = BoxAudit
    listed = staticmethod(list_boxes)
    audited = staticmethod(audit_boxes)

    def recognises(self, source: Path, labels: Path | None) -> bool:
        return holds_boxes(source, labels)


PART = BoxLabels()
