"""A tagger's sections of the report: classes, errors by kind, and the texts that it gets wrong."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.labels.doubts import Doubt, as_cell
from paddleline.measure.evaluation import Scored
from paddleline.models.metric import metric_of
from paddleline.report.part import ReportPart, Subject, changes_by_class
from paddleline.report.results import Results
from paddleline.spreadsheet import write_csv
from paddleline.tasks.tagging.data.spans import without_padding

SHOWN_TEXTS = 12
SHOWN_CHARACTERS = 600

Spans = set[tuple[int, int, int]]


class TaggingReport(ReportPart):
    templates = Path(__file__).with_name("templates")
    sections = ("classes", "mistakes")

    def findings(self, scored: Scored, in_float: Path, plots: Path) -> dict[str, Any]:
        classes = metric_of(scored.info.task).figures(scored.records, scored.info)["classes"]
        rows = ((name, *row.values()) for name, row in classes.items())
        write_csv(
            plots / "classes.csv", ("class", "f1", "precision", "recall", "spans", "answers"), rows
        )
        wrong = _wrong_rows(scored)
        names = scored.info.classes
        examples = []
        for row in wrong[:SHOWN_TEXTS]:
            text = scored.samples.text(row)[:SHOWN_CHARACTERS]
            given, true = _spans(scored, row)
            pieces = {
                "label": _pieces(text, true, given, names),
                "answer": _pieces(text, given, true, names),
            }
            examples.append((scored.files[row], pieces))
        errors = Counter(kind for row in wrong for kind in _errors(*_spans(scored, row)))
        return {"classes": classes, "errors": errors, "wrong": len(wrong), "examples": examples}

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        return {"changes": changes_by_class(results, subject, "f1")}

    def mistakes(self, scored: Scored) -> list[Doubt]:
        def cell(row: int, spans: Spans) -> str:
            text, names = scored.samples.text(row), scored.info.classes
            return as_cell(f"{names[id_]}: {text[start:end]}" for start, end, id_ in sorted(spans))

        doubts = []
        for row in _wrong_rows(scored):
            given, true = _spans(scored, row)
            cells = cell(row, true), cell(row, given)
            doubt = Doubt(scored.files[row], scored.split, *cells, _sureness(scored, row))
            doubts.append(doubt._replace(text=scored.samples.quoted(row)))
        return doubts


def _spans(scored: Scored, row: int) -> tuple[Spans, Spans]:
    """Those that were given, and the true ones."""
    pair = scored.outputs["spans"][row], scored.samples.spans[row]
    given, true = (set(map(tuple, without_padding(own).tolist())) for own in pair)
    return given, true


def _sureness(scored: Scored, row: int) -> float:
    """The highest score of a span that is not in the label."""
    _, true = _spans(scored, row)
    is_wrong = [tuple(span) not in true for span in scored.outputs["spans"][row].tolist()]
    return float(np.max(scored.outputs["scores"][row], where=is_wrong or False, initial=0))


def _wrong_rows(scored: Scored) -> list[int]:
    rows = metric_of(scored.info.task).wrong_rows(scored.records, scored.info).tolist()
    return sorted(rows, key=lambda row: -_sureness(scored, row))


def _errors(given: Spans, true: Spans) -> Iterator[str]:
    for start, end, _ in given - true:
        if any(other[:2] == (start, end) for other in true):
            yield "wrong class"
        elif any(start < other[1] and other[0] < end for other in true):
            yield "wrong bounds"
        else:
            yield "made up"
    for start, end, _ in true - given:
        if not any(start < other[1] and other[0] < end for other in given):
            yield "missed"


def _pieces(
    text: str, spans: Spans, others: Spans, names: list[str]
) -> list[tuple[str, str, bool]]:
    """Each stretch of the text, its class if it is a span, and whether the others have it too."""
    pieces = []
    place = 0
    for start, end, id_ in sorted(span for span in spans if span[0] < len(text)):
        pieces += [
            (text[place:start], "", True),
            (text[start:end], names[id_], (start, end, id_) in others),
        ]
        place = end
    return [*pieces, (text[place:], "", True)]


PART = TaggingReport()
