"""Samples on which a model and the label disagree, as a table for a user to correct."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from paddleline.spreadsheet import from_text, write_csv

CORRECTION = "correction"  # the last column, which is left for the user
PLACE = "place"  # a column before it, where a row is about one object of several
SEPARATOR = "|"  # between the classes in one cell
NO_CLASS = "(none)"
DROP = "drop"
LONGEST_TEXT = 2000  # characters; a spreadsheet's cell has a limit


class Doubt(NamedTuple):
    file: str
    split: str
    label: str
    suggested: str
    confidence: float  # from 0 to 1
    place: str = ""
    text: str = ""  # the sample itself, if it is one


def as_cell(classes: Iterable[str]) -> str:
    return SEPARATOR.join(classes) or NO_CLASS


def write_doubts(path: Path, doubts: Iterable[Doubt]) -> None:
    """The surest first."""
    ordered = sorted(doubts, key=lambda doubt: -doubt.confidence)
    unused = {key for key in Doubt._field_defaults if not any(getattr(d, key) for d in ordered)}
    columns = [key for key in Doubt._fields if key not in unused]
    shown = (
        own._replace(confidence=round(own.confidence, 4), text=own.text[:LONGEST_TEXT])
        for own in ordered
    )
    rows = ([*(getattr(own, key) for key in columns), ""] for own in shown)
    write_csv(path, [*columns, CORRECTION], rows)


def read_doubts(path: Path) -> list[Doubt]:
    """Of a file as `write_doubts` left it."""
    with path.open(encoding="utf-8", newline="") as stream:
        _, *rows = csv.reader(stream)
    return [
        Doubt(from_text(file), split, from_text(label), from_text(suggested), float(confidence))
        for file, split, label, suggested, confidence, *_ in rows
    ]
