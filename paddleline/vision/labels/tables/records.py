"""JSON and JSON Lines: lists of records, maps from image to label, and tools' exports."""

import json
from collections.abc import Iterator
from typing import Any

from paddleline.errors import LineError, UserError
from paddleline.labels.grid import LIST_MARK, MAX_COLUMNS, Grid, Row, row_of
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.tables.delimited import numbered_lines

Record = dict[str, Any]


def read_json_lines(text: str, filename: str) -> Grid:
    lines = list(numbered_lines(text, filename))
    records = [(number, _parsed(line, filename, number)) for number, line in lines]
    return Grid(_rows(records, filename), "JSON Lines")


def read_json(text: str, filename: str, images: Images) -> Grid:
    """Rows are numbered by their position among the records, not by their line in the file."""
    text = text.lstrip("\ufeff")
    first, _, rest = text.strip().partition("\n")
    first_is_object = first.startswith("{") and first.rstrip().endswith("}")
    if first_is_object and rest.lstrip().startswith("{"):
        return read_json_lines(text, filename)
    document = _parsed(text, filename, 1)
    records = _records_in(document, images)
    names = _class_names(document) if isinstance(document, dict) else None
    return Grid(_rows(list(enumerate(records, 1)), filename), "JSON", names)


def _parsed(text: str, filename: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise LineError(filename, line, f"not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        cause = "the JSON is nested too deeply, or holds too long a number."
        raise LineError(filename, first_line, cause) from None


def _records_in(document: Any, images: Images, depth: int = 0) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return []
    if isinstance(document.get("images"), list) and isinstance(document.get("annotations"), list):
        return _coco_records(document)
    keys_are_images = sum(map(images.is_named_by, document)) > len(document) / 2
    if _lists_images(document):
        return _records_by_class(document)
    if keys_are_images:
        return _records_by_image(document)
    return _nested_records(document, images) if depth == 0 else []


def _records_by_class(document: Record) -> list[Record]:
    """From `{"cat": ["1.jpg", "2.jpg"]}`."""
    return [{"image": file, "label": label} for label, files in document.items() for file in files]


def _records_by_image(document: Record) -> list[Record]:
    """From `{"1.jpg": "cat"}` or `{"1.jpg": {"label": "cat"}}`."""
    records = []
    for image, value in document.items():
        fields = value if isinstance(value, dict) else {"label": value}
        records.append({"image": image} | fields)
    return records


def _nested_records(document: Record, images: Images) -> list[Any]:
    """The records one level down. If several keys hold records, each key is taken for a split."""
    tables = {}
    for key, value in document.items():
        records = _records_in(value, images, depth=1)
        if records and isinstance(records[0], dict | list):
            tables[key] = records
    if len(tables) > 1:
        return [_fields(record) | {"split": key} for key in tables for record in tables[key]]
    return next(iter(tables.values()), [])


def _lists_images(document: Record) -> bool:
    """Whether every value is a list of image files, and not all of the lists are empty."""
    for value in document.values():
        if not isinstance(value, list) or not all(has_image_suffix(str(item)) for item in value):
            return False
    return any(document.values())


def _coco_records(document: Record) -> list[Record]:
    """Camera-trap and species data sets use COCO's form for whole images."""
    labels: dict[str, list[Any]] = {}
    for annotation in map(_fields, document["annotations"]):
        labels.setdefault(str(annotation.get("image_id")), []).append(annotation.get("category_id"))
    return [
        {"image": image.get("file_name"), "label": labels.get(str(image.get("id")))}
        for image in map(_fields, document["images"])
    ]


def _class_names(document: Record) -> dict[int, str] | None:
    metadata = document | _fields(document.get("metainfo"))
    declared = metadata.get("classes") or metadata.get("categories")
    if not isinstance(declared, list):
        return None
    names = {}
    for index, item in enumerate(declared):
        category = item if isinstance(item, dict) else {"name": item}
        names[category.get("id", index)] = str(category.get("name"))
    return names if all(isinstance(id_, int) for id_ in names) else None


def _rows(numbered: list[tuple[int, Any]], filename: str) -> list[Row]:
    records = [(line, flat) for line, record in numbered for flat in _flattened(_fields(record))]
    header = list(dict.fromkeys(key for _, record in records for key in record))
    if len(header) > MAX_COLUMNS:
        raise UserError(f"{filename}: its records have over {MAX_COLUMNS:,} different keys.")
    rows = [
        row_of([_text(record.get(key)) for key in header], filename, line)
        for line, record in records
    ]
    return [Row(0, header), *(row for row in rows if row.cells)]


def _fields(record: Any) -> Record:
    if isinstance(record, dict):
        return record
    values = record if isinstance(record, list) else [record]
    return dict(zip(("image", "label"), values, strict=False))


def _flattened(record: Record) -> Iterator[Record]:
    """Expand a Label Studio task into a record for each distinct answer. Others pass unchanged."""
    annotations = record.get("annotations") or record.get("completions") or []
    if not isinstance(record.get("data"), dict) or not isinstance(annotations, list):
        yield record
        return
    data = {key: value for key, value in record["data"].items() if has_image_suffix(str(value))}
    answers: list[Record] = []
    for annotation in map(_fields, annotations):
        answer = _label_studio_answer(annotation)
        if answer and not annotation.get("was_cancelled") and answer not in answers:
            answers.append(answer)
    for answer in answers or [{}]:
        yield (data or record["data"]) | answer


def _label_studio_answer(annotation: Record) -> Record:
    answer = {}
    for result in map(_fields, annotation.get("result") or []):
        value = _fields(result.get("value"))
        chosen = value.get("choices") or value.get("taxonomy")
        if chosen:
            answer[f"label {result.get('from_name')}"] = chosen
    return answer


def _text(value: Any, depth: int = 0) -> str:
    if isinstance(value, dict) and len(value) == 1 and not depth:  # as {"choices": ["a", "b"]}
        (value,) = value.values()
    if isinstance(value, list) and depth < 2:
        separator = LIST_MARK if depth == 0 else "/"  # an inner list is a path in a taxonomy
        return separator.join(_text(item, depth + 1) for item in value)
    if isinstance(value, dict | list):
        named = (_fields(value).get(key) for key in ("class-name", "label", "name"))
        return str(next(filter(None, named), ""))
    return "" if value is None else str(value).replace("\n", " ")
