"""The forms in which `predict` prints its answers."""

import csv
import json
import re
import sys
from collections.abc import Iterable
from typing import Any, Self

from paddleline.console import console, output
from paddleline.deploy.part import TRUNCATED
from paddleline.deploy.predictor import Prediction
from paddleline.deploy.tables import TablePredictor, TableRow
from paddleline.errors import UserError
from paddleline.spreadsheet import as_text
from paddleline.terminal import escaped

SHOWN_CHARACTERS = 40  # of a text
_NUMBER = re.compile(
    r"[+-]?\d+([.,]\d+)?"
)  # in a table's own cell, where its sign starts no formula


class JsonPrinter:
    def __init__(self, predictor: TablePredictor, samples: list[Any]) -> None:
        self.predictor = predictor
        self.part = predictor.part
        self._truncated = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._truncated:
            console.print(
                f"{self._truncated:,} truncated: {self.part.why_truncated}", style="yellow"
            )

    def add(self, sample: Any, result: Prediction | UserError) -> None:
        if not isinstance(result, UserError):
            self._truncated += TRUNCATED in result
            self.show(result)

    def show(self, prediction: Prediction) -> None:
        print(json.dumps(prediction, default=str))  # a spreadsheet's cell may hold a date


class LinePrinter(JsonPrinter):
    def __init__(self, predictor: TablePredictor, samples: list[Any]) -> None:
        super().__init__(predictor, samples)
        self._width = max(len(_shown_name(predictor.origin(sample))) for sample in samples)

    def show(self, prediction: Prediction) -> None:
        line = self.part.as_line(prediction)
        if line is None:
            super().show(prediction)
        else:
            mark = f"({TRUNCATED}) " * (TRUNCATED in prediction)
            moment = f"{prediction['time']:8.2f} s  " if "frame" in prediction else ""
            output.print(f"{_shown_name(prediction):{self._width}}  {moment}{mark}{line}")


class CsvPrinter(JsonPrinter):
    """A row for each label, box or span."""

    def __init__(self, predictor: TablePredictor, samples: list[Any]) -> None:
        super().__init__(predictor, samples)
        self._places = ["frame", "time"] if any(map(self.part.is_footage, samples)) else []

    def __enter__(self) -> Self:
        first = "text" if self.part.takes_text else "file"
        _write_row([first, *self._places, *self.part.csv_heading(self.predictor.info)])
        return self

    def show(self, prediction: Prediction) -> None:
        places = [prediction.get(key, "") for key in self._places]
        for row in self.part.csv_rows(prediction):
            _write_row([prediction.get("text") or prediction["file"], *places, *row])


class TablePrinter(JsonPrinter):
    """The table's own rows, each with its answer. One that has none says why."""

    def __init__(self, predictor: TablePredictor, samples: list[Any]) -> None:
        super().__init__(predictor, samples)
        headers = {tuple(s.header) if isinstance(s, TableRow) else () for s in samples}
        if len(headers) > 1:
            raise UserError("With --csv, name only tables that have the same columns.")
        (self._header,) = headers
        self._added: list[str] = []  # headings, which the first answer settles
        self._waiting: list[tuple[TableRow, dict[str, object]]] = []

    def __exit__(self, *error: object) -> None:
        self._flush([])
        super().__exit__()

    def add(self, sample: Any, result: Prediction | UserError) -> None:
        if isinstance(result, UserError):
            self._waiting.append((sample, {"error": str(result).removeprefix(f"{sample.place}: ")}))
            return
        left_out = {*self.predictor.origin(sample), TRUNCATED}
        cells = self.part.as_cells({key: result[key] for key in result if key not in left_out})
        self._truncated += TRUNCATED in result
        self._waiting.append((sample, cells | {TRUNCATED: result.get(TRUNCATED, "")}))
        self._flush([*cells, *[TRUNCATED] * bool(self.part.why_truncated)])

    def _flush(self, headings: list[str]) -> None:
        if self._waiting and not self._added:
            self._added = [*headings, "error"]
            _write_row([*self._header, *map(self._unused, self._added)])
        for row, cells in self._waiting:
            _write_row([*row.values, *(cells.get(heading, "") for heading in self._added)])
        self._waiting.clear()

    def _unused(self, heading: str) -> str:
        while heading in self._header:
            heading = f"new_{heading}"
        return heading


def _shown_name(origin: dict[str, Any]) -> str:
    text = " ".join(origin.get("text", "").split())
    if len(text) > SHOWN_CHARACTERS:
        return text[: SHOWN_CHARACTERS - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return text or str(origin["file"])


def _write_row(values: Iterable[object]) -> None:
    csv.writer(sys.stdout).writerow(map(_cell, values))


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return as_text(escaped(value) if sys.stdout.isatty() else value)
