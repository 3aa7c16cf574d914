"""A classifier's sections of the report: classes, confusions, mistakes and the data."""

from collections import Counter
from pathlib import Path
from typing import Any

from paddleline.report import charts
from paddleline.report.part import ReportPart, Subject
from paddleline.report.plots import write_csv
from paddleline.report.results import Results
from paddleline.tasks.classification.metric.classes import per_class
from paddleline.tasks.classification.report import errors
from paddleline.tasks.classification.report.galleries import Galleries, augmented_samples


class ClassificationReport(ReportPart):
    templates = Path(__file__).with_name("templates")
    sections = ("classes", "mistakes")

    def evidence(self, results: Results, subject: Subject, plots: Path) -> dict[str, Any]:
        galleries = Galleries(results, subject.variant, subject.split, subject.in_float)
        outcomes = galleries.outcomes
        info: Any = results.bundle(subject.variant).model
        classes = per_class(outcomes.truth, outcomes.answers, info.classes)
        confusions = errors.confusions(outcomes)
        bins = errors.reliability(*outcomes.claims)
        write_class_plots(plots, classes, confusions, bins)
        score = "score" if info.embedding is None else "cosine to the nearest image"
        return {
            "task": info.task,
            "names": info.classes,
            "classes": classes,
            "matrix": errors.matrix(confusions, len(info.classes)),
            "pairs": errors.worst_pairs(confusions),
            "calibration": charts.calibration(bins, score),
            "calibration_error": errors.calibration_error(bins),
            "mistakes": galleries.mistakes(),
            "wrong": int(outcomes.wrong.sum()),
            "doubted": galleries.doubted_labels(),
            "changes": subject.compressed and galleries.changes(subject.compressed),
            "augmented": augmented_samples(results),
        }


def write_class_plots(
    folder: Path,
    classes: dict[str, dict[str, Any]],
    confusions: Counter[tuple[int, int]],
    bins: list[errors.Bin],
) -> None:
    names = list(classes)
    figures = ((name, *row.values()) for name, row in classes.items())
    write_csv(folder / "classes.csv", ("class", *classes[names[0]]), figures)
    write_csv(folder / "calibration.csv", errors.Bin._fields, bins)
    pairs = ((names[label], names[answer]) for label, answer in sorted(confusions.elements()))
    write_csv(folder / "confusion.csv", ("label", "answer"), pairs)


PART = ClassificationReport()
