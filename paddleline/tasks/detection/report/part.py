"""A detector's sections of the report: AP by class and size, its answers, and its errors."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.data.names import some
from paddleline.labels.doubts import NO_CLASS, Doubt
from paddleline.measure.evaluation import Scored
from paddleline.report import charts
from paddleline.report.evidence import Bin, reliability
from paddleline.report.part import ReportPart, Subject, changes_by_class
from paddleline.report.results import Results
from paddleline.spreadsheet import write_csv
from paddleline.tasks.detection.data.objects import Detections
from paddleline.tasks.detection.metric.curves import RECALLS, rankings
from paddleline.tasks.detection.metric.matching import IGNORED, SIZES, TRUE, Comparison
from paddleline.tasks.detection.metric.part import PART as METRIC
from paddleline.tasks.detection.metric.part import BoxMap
from paddleline.tasks.detection.report.errors import KINDS, Error, Placed, errors_in
from paddleline.tasks.detection.report.pictures import answered, error_card
from paddleline.vision.drawing import class_colour
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.pictures import pixels_of

CURVES = 10
CARDS = 8  # of each kind, or one for each class, up to
MOST_CARDS = 24
ANSWERED = 6
SURE = 0.25  # a box on background is probably an object if it outscores this share of right ones


class DetectionReport(ReportPart):
    templates = Path(__file__).with_name("templates")
    sections = ("classes", "answers", "mistakes", "unlabelled")
    metric: BoxMap = METRIC

    def picture(self, row: int, found: Detections, scored: Scored) -> Pixels:
        """What an image's boxes are drawn on."""
        return pixels_of(scored.samples.file(row), scored.info.preprocessing)

    def findings(self, scored: Scored, in_float: Path, plots: Path) -> dict[str, Any]:
        figures = self.metric.figures(scored.records, scored.info)
        classes = figures["classes"]
        pairs = self._comparisons(scored)
        found = [pair.found for pair in pairs]
        errors = _errors(pairs)
        unlabelled = _probably_unlabelled(errors, scored)
        names = scored.info.classes

        def cards(own: list[Error]) -> list[dict[str, Any]]:
            return [error_card(error, pairs[error.row], scored) for error in _varied(own)]

        by_kind = {kind: [error for error in errors if error.kind == kind] for kind in KINDS}
        rows = np.random.default_rng(0).permutation(len(found))[:ANSWERED].tolist()
        _write_plots(plots, classes, errors, unlabelled, scored)
        return {
            "names": names,
            "absent": some([name for name, row in classes.items() if not row["objects"]], 50),
            "answered_classes": {
                names[id_]: _in_html(class_colour(id_))
                for id_ in sorted({id_ for row in rows for id_ in found[row].classes.tolist()})
            },
            "maps": {key.removeprefix(self.metric.name): value for key, value in figures.items()},
            "classes": classes,
            "by_size": dict(
                zip(SIZES, scored.records["objects"].sum((0, 2)).tolist(), strict=True)
            ),
            **_curves(scored, classes),
            "answered": [
                answered(self.picture(row, found[row], scored), found[row]) for row in rows
            ],
            "error_kinds": [
                (kind, KINDS[kind], len(own), cards(own)) for kind, own in by_kind.items()
            ],
            "errors_by_class": Counter((names[own.subject.class_id], own.kind) for own in errors),
            "unlabelled_count": len(unlabelled),
            "unlabelled": cards(unlabelled),
        }

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        return {"changes": changes_by_class(results, subject, "ap")}

    def mistakes(self, scored: Scored) -> list[Doubt]:
        return [
            Doubt(scored.files[own.row], scored.split, *_names(own, scored), own.score, _place(own))
            for own in _errors(self._comparisons(scored))
        ]

    def _comparisons(self, scored: Scored) -> list[Comparison]:
        """At the model's thresholds."""
        info, targets = scored.info, scored.samples.targets(range(len(scored.files)))
        return list(self.metric.comparisons(scored.outputs, targets, info, info.min_scores()))


def _errors(pairs: list[Comparison]) -> list[Error]:
    """The surest first."""
    by_image = (errors_in(pair, row) for row, pair in enumerate(pairs))
    return sorted((error for own in by_image for error in own), key=lambda error: -error.score)


def _probably_unlabelled(errors: list[Error], scored: Scored) -> list[Error]:
    least = []
    for own, threshold in zip(rankings(scored.records), scored.info.min_scores(), strict=True):
        right = own.scores[(own.outcomes[:, 0] == TRUE) & (own.scores >= threshold)]
        least.append(np.quantile(right, SURE) if len(right) else np.inf)
    strays = (error for error in errors if error.kind == "background")
    return [e for e in strays if e.answer and e.score >= least[e.answer.class_id]]


def _varied(errors: list[Error]) -> list[Error]:
    """The classes take turns. Within one, each image has a turn before any has a second."""
    seen: Counter[object] = Counter()

    def turn(key: object) -> int:
        seen[key] += 1
        return seen[key]

    by_image = sorted(errors, key=lambda own: turn((own.subject.class_id, own.row)))
    by_class = sorted(by_image, key=lambda own: turn(own.subject.class_id))
    classes = len({own.subject.class_id for own in errors})
    return by_class[: min(max(CARDS, classes), MOST_CARDS)]


def _in_html(colour: Iterable[float]) -> str:
    return "#" + bytes(map(int, colour)).hex()


def _curves(scored: Scored, classes: dict[str, Any]) -> dict[str, Any]:
    """Of the weakest classes."""
    names = list(classes)
    present = [(id_, own) for id_, own in enumerate(rankings(scored.records)) if own.objects]
    weakest = sorted(present, key=lambda pair: classes[names[pair[0]]]["ap50"])[:CURVES]
    colours = {id_: _in_html(0.8 * c for c in class_colour(id_)) for id_, _ in weakest}
    lines = [(RECALLS.tolist(), own.precisions()[0].tolist(), colours[id_]) for id_, own in weakest]
    legend = {names[id_]: colour for id_, colour in colours.items()}
    return {"precision_recall": charts.shares("recall", "precision", lines), "legend": legend}


def _names(error: Error, scored: Scored) -> tuple[str, str]:
    def name(placed: Placed | None) -> str:
        return scored.info.classes[placed.class_id] if placed else NO_CLASS

    return name(error.label), name(error.answer)


def _place(error: Error) -> str:
    return " ".join(f"{value:g}" for value in error.subject.box)


def _write_plots(
    folder: Path,
    classes: dict[str, Any],
    errors: list[Error],
    unlabelled: list[Error],
    scored: Scored,
) -> None:
    figures = ((name, *row.values()) for name, row in classes.items())
    write_csv(folder / "classes.csv", ("class", *next(iter(classes.values()))), figures)
    hits = {name: round(row["recall"] * row["objects"]) for name, row in classes.items()}
    confused = [
        _names(e, scored) for e in errors if e.kind in ("missed", "wrong class", "background")
    ]
    pairs = [(name, name) for name in Counter(hits).elements()] + confused
    write_csv(folder / "confusion.csv", ("label", "answer"), sorted(pairs))
    outcomes = scored.records["outcomes"][:, :, 0, 0]
    counts = (scored.records["scores"] > 0) & (outcomes != IGNORED)
    bins = reliability(scored.records["scores"][counts], outcomes[counts] == TRUE)
    write_csv(folder / "calibration.csv", Bin._fields, bins)
    heading = "file", "kind", "label", "answer", "score", "xmin", "ymin", "xmax", "ymax"
    for name, listed in (("errors.csv", errors), ("unlabelled.csv", unlabelled)):
        rows = [
            [
                scored.files[e.row],
                e.kind,
                *_names(e, scored),
                round(e.score, 4),
                *placed.box.tolist(),
            ]
            for e in listed
            if (placed := e.answer or e.label)
        ]
        write_csv(folder / name, heading, rows)


PART = DetectionReport()
