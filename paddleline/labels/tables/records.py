"""The formats whose columns have names: JSON, JSON Lines and Parquet."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from paddleline.errors import LineError, UserError
from paddleline.labels.files import LabelFile, numbered, parsed_json
from paddleline.labels.tables.rows import MAX_COLUMNS, Grid, Row, row_of
from paddleline.labels.tables.subject import Record, Subject
from paddleline.sources.filenames import split_named

_BATCH_ROWS = 10_000


def records_grid(
    form: str, records: Iterable[tuple[int, Any]], name: str, subject: Subject
) -> Grid:
    keys: list[str] = []
    known: dict[str, None] = {}

    def rows() -> Iterator[Row]:
        for line, value in records:
            for record in subject.flattened(value):
                if not record.keys() <= known.keys():
                    known.update(dict.fromkeys(record))
                    keys[:] = map(str, known)
                if len(keys) > MAX_COLUMNS:
                    raise UserError(
                        f"{name}: its records have over {MAX_COLUMNS:,} different keys."
                    )
                yield row_of(list(map(record.get, known)), name, line)

    return Grid(form, rows(), keys)


def json_grid(lines: Iterator[str], name: str, subject: Subject) -> Grid:
    """The rows of one document are numbered by their places, and not by their lines."""
    lines = ("" if line.startswith(("```", "#", "//")) else line for line in lines)
    top = list(islice(lines, 100))
    first, second, *_ = [*filter(None, map(str.strip, top)), "", ""]
    lines = chain(top, lines)
    is_line = first.endswith("}") or (first.endswith("]") and second)
    if not first or (
        is_line and (second.startswith(("{", "[")) or not name.lower().endswith(".json"))
    ):
        return records_grid("JSON Lines", _json_lines(lines, name, subject), name, subject)
    document = parsed_json("\n".join(lines), name)
    grid = records_grid("JSON", enumerate(_records_in(document, subject), 1), name, subject)
    if isinstance(document, dict):
        grid.class_names = _declared_classes(document)
    return grid


def parquet_grid(file: LabelFile, subject: Subject) -> Grid:
    try:
        from pyarrow import ArrowException, parquet  # slow to import
    except ImportError:
        raise UserError(f"{file.name} is Parquet, which needs `pip install pyarrow`.") from None

    def records() -> Iterator[tuple[int, Record]]:
        try:
            table = parquet.ParquetFile(io.BytesIO(file.data()))
            about = (table.schema_arrow.metadata or {}).get(b"huggingface", b"{}")
            features = json.loads(about).get("info", {}).get("features", {})
            names = {key: _class_labels(feature) for key, feature in features.items()}
            rows = (row for batch in table.iter_batches(_BATCH_ROWS) for row in batch.to_pylist())
            for place, row in enumerate(rows, 1):
                yield place, {key: _named(value, names.get(key)) for key, value in row.items()}
        except (ArrowException, OSError, ValueError) as error:
            raise UserError(f"{file.name} is damaged, or is not Parquet ({error}).") from None

    return records_grid("Parquet", records(), file.name, subject)


def _json_lines(lines: Iterator[str], name: str, subject: Subject) -> Iterator[tuple[int, Any]]:
    for number, line in numbered(lines):
        try:
            yield number, parsed_json(line, name, number)
        except LineError as error:
            subject.bad_line(error)


def _records_in(document: Any, subject: Subject, depth: int = 0) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    own = subject.records(document)
    if own is not None or depth == 2:
        return own or []
    tables = {key: _records_in(value, subject, depth + 1) for key, value in document.items()}
    tables = {key: own for key, own in tables.items() if own and isinstance(own[0], dict | list)}
    if "columns" in document and "data" in tables:  # this and the next are pandas' forms
        return [dict(zip(document["columns"], row, strict=False)) for row in tables["data"]]
    if not tables and not depth:
        return _from_columns(document)
    if len(tables) > 1 and any(split_named(key.rpartition("_")[2]) for key in tables):
        splits = {key: split_named(key.rpartition("_")[2]) or key for key in tables}
        flat = ((key, f) for key in tables for own in tables[key] for f in subject.flattened(own))
        return [record | {"split": splits[key]} for key, record in flat]
    return max(tables.values(), key=len, default=[])


def _from_columns(document: Record) -> list[Record]:
    columns = [list(own.values()) if isinstance(own, dict) else own for own in document.values()]
    if all(isinstance(own, list) and len(own) == len(columns[0]) for own in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _declared_classes(document: Record) -> dict[int, str]:
    about = document.get("metainfo")
    about = document | (about if isinstance(about, dict) else {})
    declared = about.get("classes") or about.get("categories")
    names = {}
    for index, item in enumerate(declared if isinstance(declared, list) else ()):
        category = item if isinstance(item, dict) else {"name": item}
        names[category.get("id", index)] = str(category.get("name"))
    return names if all(isinstance(id_, int) for id_ in names) else {}


def _class_labels(feature: Any) -> dict[int, str]:
    """Hugging Face keeps the names of a column's ids beside it."""
    if isinstance(feature, list) or "feature" in feature:
        return _class_labels(feature[0] if isinstance(feature, list) else feature["feature"])
    return dict(enumerate(feature["names"])) if feature.get("_type") == "ClassLabel" else {}


def _named(value: Any, names: dict[int, str] | None) -> Any:
    if not names:
        return value
    return [names.get(id_) for id_ in value] if isinstance(value, list) else names.get(value)
