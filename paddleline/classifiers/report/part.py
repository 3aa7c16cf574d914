"""The sections on classes, confusions and mistakes. A task adds how its samples are shown."""

from collections import Counter
from itertools import compress
from os.path import commonprefix
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.data import DISTANCE, softmax
from paddleline.classifiers.metrics import per_class
from paddleline.classifiers.report.galleries import BaseGalleries
from paddleline.classifiers.report.outcomes import confusions, matrix, worst_pairs
from paddleline.config.branches import BASE
from paddleline.data.names import some
from paddleline.labels.doubts import Doubt, as_cell
from paddleline.measure.evaluation import Scored
from paddleline.report import charts
from paddleline.report.evidence import Bin, calibration_error, reliability
from paddleline.report.part import ReportPart, Subject
from paddleline.report.results import Results
from paddleline.spreadsheet import write_csv

LONG_PREFIX = 12  # characters
NAMED_ABSENT = 50


class ClassReport(ReportPart):
    templates = Path(__file__).with_name("templates")
    sections = ("classes", "mistakes")
    galleries: type[BaseGalleries]

    def findings(self, scored: Scored, in_float: Path, plots: Path) -> dict[str, Any]:
        galleries = self.galleries(scored, in_float)
        outcomes = galleries.outcomes
        info = scored.info
        classes = per_class(outcomes.truth, outcomes.answers, info.classes)
        confused = confusions(outcomes)
        bins = reliability(*outcomes.claims)
        write_class_plots(plots, classes, confused, bins)
        score = "score" if outcomes.neighbours is None else "cosine to the nearest image"
        return {
            "task": info.task,
            "names": info.classes,
            "short": _without_common_prefix(info.classes),
            "classes": classes,
            "absent": some([n for n, row in classes.items() if not row["images"]], NAMED_ABSENT),
            "matrix": matrix(confused, len(info.classes)),
            "pairs": worst_pairs(confused),
            "calibration": charts.calibration(bins, score),
            "calibration_error": calibration_error(bins),
            "mistakes": galleries.mistakes(),
            "unsure": unsure_figures(scored, outcomes.wrong),
            "wrong": int(outcomes.wrong.sum()),
        }

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        changes = None
        if subject.compressed:
            own = self.galleries(results.scored(subject.compressed, subject.split))
            changes = own.changes(self.galleries(results.scored(BASE, subject.split)))
        return {"changes": changes}

    def mistakes(self, scored: Scored) -> list[Doubt]:
        outcomes = self.galleries(scored).outcomes
        classes = scored.info.classes
        return [
            Doubt(
                scored.files[outcomes.rows[i]],
                scored.split,
                as_cell(compress(classes, outcomes.truth[i])),
                as_cell(compress(classes, outcomes.answers[i])),
                float(outcomes.confidence[i]),
                text=scored.samples.quoted(outcomes.rows[i]),
            )
            for i in outcomes.by_confidence(outcomes.wrong)
        ]


def unsure_figures(scored: Scored, wrong: np.ndarray) -> dict[str, Any] | None:
    """For a model that can answer `unsure`."""
    info = scored.info
    if info.unsure_below is None and not info.scope:
        return None
    is_unsure = np.zeros(len(wrong), bool)
    if info.unsure_below is not None:
        is_unsure = softmax(scored.outputs["logits"] / info.temperature).max(1) < info.unsure_below
    outsiders = np.array(info.scope.outsiders if info.scope else [])
    if info.scope:
        is_unsure |= scored.outputs[DISTANCE][:, 0] > info.scope.farthest
    return {
        "share": float(is_unsure.mean()),
        "right_if_sure": None if is_unsure.all() else float(1 - wrong[~is_unsure].mean()),
        "outsiders": len(outsiders),
        "caught": float((outsiders > info.scope.farthest).mean()) if len(outsiders) else None,
    }


def _without_common_prefix(names: list[str]) -> dict[str, str]:
    """For narrow columns. It cuts between words, and leaves something of every name."""
    shared = commonprefix([name[:-1] for name in names])  # noqa: RUF071 (they are no paths)
    while shared and shared[-1].isalnum():
        shared = shared[:-1]
    if len(shared) < LONG_PREFIX:
        return {name: name for name in names}
    return {name: "\N{HORIZONTAL ELLIPSIS}" + name.removeprefix(shared) for name in names}


def write_class_plots(
    folder: Path,
    classes: dict[str, dict[str, Any]],
    confusions: Counter[tuple[int, int]],
    bins: list[Bin],
) -> None:
    names = list(classes)
    figures = ((name, *row.values()) for name, row in classes.items())
    write_csv(folder / "classes.csv", ("class", *classes[names[0]]), figures)
    write_csv(folder / "calibration.csv", Bin._fields, bins)
    pairs = ((names[label], names[answer]) for label, answer in sorted(confusions.elements()))
    write_csv(folder / "confusion.csv", ("label", "answer"), pairs)
