"""The `review` section, and what the core asks of a task's part of that name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.config.section import InputPath, Section
from paddleline.config.tasks import load_part
from paddleline.data.cache import BaseSplit
from paddleline.labels.doubts import Doubt


class BaseReviewParams(Section):
    """Looks for wrong labels. With no network and no bundle, it is off."""

    network: str | None = None
    """A pretrained network whose features judge the labels."""
    bundle: InputPath = Path("results/export/base")
    """The bundle whose features judge the labels, if no `network` is named."""


class NamedSplit(NamedTuple):
    samples: BaseSplit
    files: list[str]


class ReviewPart:
    def suspects(
        self, params: Any, splits: Mapping[str, NamedSplit], info: Any, device: Any
    ) -> list[Doubt] | None:
        """The samples whose labels are probably wrong, or None if no review ran.

        `info` is the task's `CacheInfo`.
        """
        return None


def review_part(task: str) -> ReviewPart:
    return load_part(task, "review", ReviewPart)
