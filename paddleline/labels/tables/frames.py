"""A data frame of pandas or Polars as a table, or a mapping from headings to columns."""

from collections.abc import Mapping
from typing import Any

from paddleline.errors import UserError
from paddleline.labels.tables.rows import Grid, row_of
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.table import Table, table_of

_NAME = "the data frame"
_MISSING = ("nan", "<NA>", "NaT")  # as pandas prints them


def is_frame(given: object) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def frame_table(frame: Any) -> Table:
    headings = list(frame if isinstance(frame, Mapping) else frame.columns)
    if len(set(headings)) < len(headings):
        raise UserError("Two columns of the data frame have the same name.")
    records = zip(*(map(_plain, frame[heading]) for heading in headings), strict=True)
    rows = (row_of(values, _NAME, place) for place, values in enumerate(records, 1))
    return table_of(Grid("a data frame", rows, list(map(str, headings))), _NAME, Subject())


def _plain(value: Any) -> Any:
    """Without NumPy's and pandas' own types."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if not isinstance(value, str) and str(value) in _MISSING else value
