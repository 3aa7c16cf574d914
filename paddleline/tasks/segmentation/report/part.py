"""A segmenter's part of the report: IoU by class, confusion, boundaries and the worst images."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from paddleline.data.tensors import Tensors, stack, take
from paddleline.labels.doubts import Doubt
from paddleline.measure.evaluation import Scored
from paddleline.report.evidence import Bin
from paddleline.report.part import ReportPart, Subject, changes_by_class
from paddleline.report.results import Results
from paddleline.spreadsheet import write_csv
from paddleline.tasks.segmentation.metric import PART as METRIC
from paddleline.tasks.segmentation.metric import confusion, mask_pairs, mean_iou
from paddleline.vision.drawing import class_colour, tinted
from paddleline.vision.images.masks import IGNORE, histogram
from paddleline.vision.images.pictures import pixels_of, thumbnail

BAND = 0.005  # of the image's diagonal, as they advise for street scenes

WORST = 6
USUAL = 3
PICTURE_SIDE = 400
MATRIX_CLASSES = 24
PLOTTED_PIXELS = 5000  # DVC's plot takes a row for each


def boundary_record(truth: np.ndarray, answer: np.ndarray, classes: int) -> Tensors:
    """Like the metric's record. Where nothing is labelled, the answer has an edge too."""
    answer = np.where(truth == IGNORE, IGNORE, answer).astype(np.uint8)
    labelled, answered = _near_an_edge(truth), _near_an_edge(answer)
    counted = {
        "hits": truth[labelled & answered & (truth == answer)],
        "labels": truth[labelled],
        "answers": answer[answered],
    }
    return {name: histogram(ids)[:classes] for name, ids in counted.items()}


def _near_an_edge(ids: np.ndarray) -> np.ndarray:
    side = 2 * max(1, round(BAND * np.hypot(*ids.shape))) + 1
    return np.greater(cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)), 0)


class SegmentationReport(ReportPart):
    templates = Path(__file__).with_name("templates")
    sections = ("classes", "answers", "mistakes")

    def findings(self, scored: Scored, in_float: Path, plots: Path) -> dict[str, Any]:
        names = scored.info.classes
        figures = METRIC.figures(scored.records, scored.info)
        table = np.zeros((len(names), len(names)), int)
        bands = []
        for truth, answer in _pairs(scored, range(len(scored.files))):
            table += confusion(truth, answer, len(names))
            bands.append(boundary_record(truth, answer, len(names)))
        at_edges = METRIC.figures(stack(bands), scored.info)
        classes = {
            name: row | {"boundary_iou": at_edges["classes"][name]["iou"]}
            for name, row in figures["classes"].items()
        }
        _write_plots(plots, classes, table)

        labelled = np.flatnonzero(scored.records["labels"].any(1))
        ranked = labelled[np.argsort(mean_iou(scored.records)[labelled], kind="stable")].tolist()
        errors = table.sum(0) + table.sum(1) - 2 * table.diagonal()
        shown = sorted(np.argsort(-errors, kind="stable")[:MATRIX_CLASSES].tolist())
        return {
            "names": names,
            "colours": ["#" + bytes(class_colour(id_)).hex() for id_ in range(len(names))],
            "figures": figures,
            "classes": classes,
            "boundary_miou": at_edges["miou"],
            "shown": shown,
            "confusion": (table / table.sum(1, keepdims=True).clip(1))[
                np.ix_(shown, shown)
            ].tolist(),
            "usual": [_card(row, scored) for row in ranked[len(ranked) // 2 :][:USUAL]],
            "worst": [_card(row, scored) for row in ranked[:WORST]],
        }

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        return {"changes": changes_by_class(results, subject, "iou")}

    def mistakes(self, scored: Scored) -> list[Doubt]:
        """Each wrong image, with the two classes that it confuses most, and on what share."""
        names = scored.info.classes
        rows = METRIC.wrong_rows(scored.records, scored.info).tolist()
        doubts = []
        for row, pair in zip(rows, _pairs(scored, rows), strict=True):
            table = confusion(*pair, len(names))
            wrong = table - np.diag(table.diagonal())
            label, answer = divmod(int(wrong.argmax()), len(names))
            share = float(wrong.max() / table.sum())
            doubts.append(
                Doubt(scored.files[row], scored.split, names[label], names[answer], share)
            )
        return doubts


def _pairs(scored: Scored, rows: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return mask_pairs(take(scored.outputs, list(rows)), scored.samples.targets(rows), scored.info)


def _card(row: int, scored: Scored) -> dict[str, Any]:
    pixels = pixels_of(scored.samples.file(row), scored.info.preprocessing)
    (masks,) = _pairs(scored, [row])
    pictures = [pixels, *(tinted(pixels, mask, PICTURE_SIDE) for mask in masks)]
    return {
        "file": scored.files[row],
        "pictures": [thumbnail(picture, PICTURE_SIDE) for picture in pictures],
        "miou": float(mean_iou(take(scored.records, [row]))[0]),
    }


def _write_plots(folder: Path, classes: dict[str, Any], table: np.ndarray) -> None:
    names = list(classes)
    figures = ((name, *row.values()) for name, row in classes.items())
    write_csv(folder / "classes.csv", ("class", *classes[names[0]]), figures)
    counts = np.round(PLOTTED_PIXELS * table / table.sum().clip(1)).astype(int)
    pairs = [(names[a], names[b]) for (a, b), n in np.ndenumerate(counts) for _ in range(n)]
    write_csv(folder / "confusion.csv", ("label", "answer"), pairs)
    write_csv(folder / "calibration.csv", Bin._fields, [])  # a mask has no scores


PART = SegmentationReport()
