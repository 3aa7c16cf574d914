"""What the core asks of a task's `search` part. A task without one names its own network."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from paddleline.config.tasks import load_part
from paddleline.data.cache import Cache
from paddleline.errors import UserError


class SearchPart(ABC):
    figure: str | None = None  # what a probe's `metric` is, if not the task's own

    def takes_any_size(self, network: str) -> bool:
        """If not, it is a candidate only at the largest."""
        return True

    @abstractmethod
    def probe(
        self, network: str, data: Cache, sizes: list[int], count: int, out: Path
    ) -> list[dict[str, Any]]:
        """Score a network cheaply on `count` training samples. Keep in `out` what `graph` needs.

        For each `size` and `precision`, give the task's `metric`, a steadier `score` to rank by,
        and the number of `samples` behind them. Both figures are fractions of which more is better,
        so a task with another unit names a `figure` of its own.
        """

    @abstractmethod
    def graph(self, network_dir: Path, precision: str, rules: Any) -> bytes:
        """The probed network's ONNX file, for inputs of this preprocessing's size."""

    @abstractmethod
    def training_speed(self, network: str, rules: Any) -> float:
        """Samples per second, of full training steps."""

    def teach(
        self, teacher: str, data: Cache, unlabelled: Path | None, held_out: set[bytes], out: Path
    ) -> dict[str, Any]:
        """Write a frozen teacher's features for the task's splits, and count their `samples`.

        `held_out` has the digests of val and test, which must not come back in as unlabelled.
        """
        raise UserError(f"search.teacher is {teacher}, but {data.info.task} takes no teacher.")


def search_part(task: str) -> SearchPart:
    return load_part(task, "search", SearchPart)
