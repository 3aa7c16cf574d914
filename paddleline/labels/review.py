"""What the core asks of a task's `review` part."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from paddleline.config.tasks import load_part
from paddleline.data.cache import BaseSplit
from paddleline.labels.doubts import Doubt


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
