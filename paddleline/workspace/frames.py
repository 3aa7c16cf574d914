"""A data frame as a file in the workspace, which the stages can read and DVC can watch."""

import json
import os
from pathlib import Path
from typing import Any

from paddleline.errors import UserError
from paddleline.labels.sheets import Sheet
from paddleline.outputs import OutputFolder

TABLE = "data/frame/table.jsonl"
_JUDGED_ROWS = 50


def write_frame(frame: Any, workspace: Path) -> tuple[Path, Path | None]:
    """Return the file and, if it names images or clips, the folder at which its paths start."""
    sheet = Sheet.of_frame(frame)
    if not sheet.rows:
        raise UserError("The data frame has no rows.")
    column = next((c for c in range(len(sheet.header)) if _names_files(sheet.texts(c))), None)
    root = None
    if column is not None:
        paths = [os.path.abspath(cell) if cell else None for cell in sheet.texts(column)]
        root = Path(os.path.commonpath([os.path.dirname(path) for path in paths if path]))
        for (_, values), path in zip(sheet.rows, paths, strict=True):
            values[column] = path and Path(path).relative_to(root).as_posix()
    records = (dict(zip(sheet.header, values, strict=True)) for _, values in sheet.rows)
    lines = "".join(json.dumps(record, default=str) + "\n" for record in records)
    table = workspace / TABLE
    return OutputFolder(table.parent).write(table.name, lines.encode()), root


def _names_files(cells: list[str]) -> bool:
    judged = list(filter(None, cells))[:_JUDGED_ROWS]
    return sum(map(os.path.isfile, judged)) > len(judged) / 2
