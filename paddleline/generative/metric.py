"""What the metrics of made images have in common."""

import math
from typing import Any

from paddleline.models.metric import Metric, Records, Unit

COLLAPSED = 0.25  # of the real images' variety
_ERRORS = 1.96  # standard errors, for a 95% interval


class ImageMetric(Metric):
    """Each field of its settled records is a figure, as a mean over the samples."""

    def score(self, records: Records) -> float:
        return float(records[self.name].mean())

    def figures(self, records: Records, info: Any) -> dict[str, Any]:
        means = {name: float(own.mean()) for name, own in records.items()}
        reaches = {name: _ERRORS * own.std() / math.sqrt(len(own)) for name, own in records.items()}
        intervals = {name: [means[name] - own, means[name] + own] for name, own in reaches.items()}
        return means | {"intervals": intervals}

    def flaw(self, figures: dict[str, Any], base: dict[str, Any]) -> str | None:
        if figures.get("variety", 1) < COLLAPSED:
            return (
                f"has collapsed: its images vary only {figures['variety']:.0%} as much as real ones"
            )
        return None


class KidMetric(ImageMetric):
    name = "kid"
    title = "KID"
    unit = Unit("", lower_is_better=True, point=2)
