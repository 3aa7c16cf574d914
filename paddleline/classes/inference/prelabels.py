"""Writes samples with the classes that a model gave them, as a table for a person to correct."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paddleline.deploy.copies import copy_samples
from paddleline.deploy.part import InferencePart
from paddleline.outputs import OutputFolder
from paddleline.spreadsheet import as_csv

TABLE_FILE = "labels.csv"


def write_table(folder: Path, rows: Sequence[tuple[Any, list[str]]], part: InferencePart) -> None:
    out = OutputFolder(folder)
    out.require_free(TABLE_FILE)
    samples = [sample for sample, _ in rows]
    if part.takes_text:
        cells = list(map(part.texts_of, samples))
        heading = ["text"] if len(cells[0]) == 1 else ["text1", "text2"]
    else:
        cells = [[name] for name in copy_samples(samples, out)]
        heading = ["file"]
    lines = ([*own, "|".join(names)] for own, (_, names) in zip(cells, rows, strict=True))
    out.write(TABLE_FILE, as_csv([*heading, "label"], lines))
