"""What the core asks of a task's `report` part, which needs no Paddle."""

from pathlib import Path
from typing import Any, NamedTuple

from paddleline.config.branches import BASE
from paddleline.config.tasks import load_part
from paddleline.labels.doubts import Doubt
from paddleline.measure.evaluation import Scored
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
    changes.html under Compression and problems.html under Data. The page of `paddleline evaluate`
    has only sections.html.
    """

    templates: Path | None = None
    sections: tuple[str, ...] = ()  # the ids of those in sections.html

    def findings(self, scored: Scored, in_float: Path, plots: Path) -> dict[str, Any]:
        """Values for sections.html. It may write CSV files into `plots`.

        `in_float` is a float form of the bundle, or else the bundle itself.
        """
        return {}

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        """Values for the other templates, from a whole run."""
        return {}

    def mistakes(self, scored: Scored) -> list[Doubt]:
        return [Doubt(file, scored.split, "", "", 0) for file in scored.wrong_files()]


def changes_by_class(
    results: Results, subject: Subject, figure: str
) -> list[tuple[str, float, float]]:
    """Each class that has samples, with its figure before and after compression, worst first."""
    if not subject.compressed:
        return []
    before, after = (
        results.variant(name).evaluation[subject.split]["classes"]
        for name in (BASE, subject.compressed)
    )
    rows = [
        (name, own[figure], after[name][figure]) for name, own in before.items() if own["images"]
    ]
    return sorted(rows, key=lambda row: row[2] - row[1])


def report_part(task: str) -> ReportPart:
    return load_part(task, "report", ReportPart)
