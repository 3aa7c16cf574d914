"""What the core asks of a task's `report` part, which needs no Paddle."""

from pathlib import Path
from typing import Any, NamedTuple

from paddleline.config.tasks import load_part
from paddleline.report.results import Results


class Subject(NamedTuple):
    """The variants that the page goes into."""

    variant: str  # the recommended one or, failing that, the nearest
    in_float: str  # its float form, or base
    compressed: str | None  # the one whose changes against base are shown
    split: str


class ReportPart:
    """The page includes those of these files that `templates` holds.

    They are kicker.html and usage.html in the verdict, sections.html after the training curves,
    changes.html under Compression and problems.html under Data.
    """

    templates: Path | None = None
    sections: tuple[str, ...] = ()  # the ids of those in sections.html

    def evidence(self, results: Results, subject: Subject, plots: Path) -> dict[str, Any]:
        """Values for its templates. It may write CSV files into `plots`."""
        return {}


def report_part(task: str) -> ReportPart:
    part: ReportPart = load_part(task, "report")
    return part
