"""Reads a data set of masks, for `init`, `check` and the prepare stage."""

from collections.abc import Iterator
from pathlib import Path

from paddleline.errors import UserError
from paddleline.tasks.segmentation.labels.audit import MaskAudit, audit_masks, list_masks
from paddleline.tasks.segmentation.labels.pairs import pair_masks
from paddleline.tasks.segmentation.labels.params import PrepareParams
from paddleline.vision.labels.audit import problem_summary
from paddleline.vision.labels.drawn import DrawnLabels


class MaskLabels(DrawnLabels):
    def recognises(self, source: Path, labels: Path | None) -> bool:
        """Outlines are not claimed, as they serve a detector too."""
        params = PrepareParams(source=source, **({"labels": labels} if labels else {}))
        try:
            return bool(pair_masks(params, surely=True))
        except UserError:  # there are masks, but which is whose is not clear
            return True

    def preview(self, params: PrepareParams) -> Iterator[str]:
        """What the values mean follows from all the masks, so `init` says that later."""
        listing = list_masks(params).listing
        yield from (line for line in listing.description() if not line.startswith("Classes:"))
        yield from problem_summary([*listing.unusable, *listing.remarks])

    def audited(
        self, params: PrepareParams, memo_dir: Path | None, for_training: bool
    ) -> MaskAudit:
        return audit_masks(list_masks(params), params, memo_dir, for_training)

    def refused(self, error: UserError) -> MaskAudit:
        return MaskAudit.refused(error)


PART = MaskLabels()
