"""A data frame as a file in the workspace, which the stages can read and DVC can watch."""

import json
import os
from pathlib import Path
from typing import Any

from paddleline.errors import UserError
from paddleline.labels.tables.frames import frame_table
from paddleline.outputs import OutputFolder

TABLE = "data/frame/table.jsonl"
_JUDGED_ROWS = 50


def write_frame(frame: Any, workspace: Path) -> tuple[Path, Path | None]:
    """Return the file and, if it names images or clips, the folder at which its paths start."""
    given = frame_table(frame)
    records = [dict(zip(given.header, row.values, strict=True)) for row in given.stream()]
    if not records:
        raise UserError("The data frame has no rows.")
    key = next(
        (h for c, h in enumerate(given.header) if _names_files([r.cell(c) for r in given.rows])),
        None,
    )
    root = None
    if key is not None:
        named = [record for record in records if record[key]]
        paths = [Path(os.path.abspath(record[key])) for record in named]
        root = Path(os.path.commonpath([path.parent for path in paths]))
        for record, path in zip(named, paths, strict=True):
            record[key] = path.relative_to(root).as_posix()
    lines = "".join(json.dumps(record, default=str) + "\n" for record in records)
    table = workspace / TABLE
    return OutputFolder(table.parent).write(table.name, lines.encode()), root


def _names_files(cells: list[str]) -> bool:
    judged = list(filter(None, cells))[:_JUDGED_ROWS]
    return sum(map(os.path.isfile, judged)) > len(judged) / 2
