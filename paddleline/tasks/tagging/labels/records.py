"""Spans in records, as doccano, Label Studio, Prodigy, spaCy, PaddleNLP and others write them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from paddleline.labels.params import setting
from paddleline.labels.tables.columns import owner_column, split_column, split_of
from paddleline.labels.tables.exports import studio_answers
from paddleline.labels.tables.identities import group_in
from paddleline.labels.tables.rows import Row, unpacked
from paddleline.labels.tables.subject import Record
from paddleline.labels.tables.table import Table
from paddleline.tasks.tagging.labels.listing import Span, SpanListing
from paddleline.tasks.tagging.labels.offsets import Written
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.tagging.labels.tags import joined, scheme_of
from paddleline.tasks.text import TEXT_HEADINGS
from paddleline.tasks.text.labels.listing import Unlabelled, entry_at
from paddleline.tasks.text.labels.subject import WrittenSubject

_SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations", "resultlist")
_TAG_KEYS = ("nertags", "tags", "labels", "ner", "label")
_STARTS = ("start", "start_offset", "startOffset", "start_idx", "begin", "BeginOffset")
_ENDS = ("end", "end_offset", "endOffset", "end_idx", "EndOffset")
_NAMES = ("label", "type", "entity", "labels", "tag", "displayName", "Type")


class NumberedTags(Unlabelled):
    pass


class _Unreadable(Exception):
    """Its message is the cause."""


class SpanSubject(WrittenSubject):
    def flattened(self, record: Any) -> Iterator[Record]:
        if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):
            record = {"text": record[0], **record[1]}  # spaCy's
        record = next(super().flattened(record))
        if isinstance(record.get("data"), dict):
            answers = studio_answers(record)
            values = [own.get("value") for answer in answers[-1:] for own in answer]
            spans = [own for own in values if isinstance(own, dict) and "start" in own]
            record = record["data"] | {"spans": spans if answers else "nobody has labelled it"}
        meta = record.get("meta")  # where Prodigy and doccano keep a text's own values
        yield (meta if isinstance(meta, dict) else {}) | record


def read_records(
    table: Table, tag_names: dict[int, str], params: PrepareParams, listing: SpanListing
) -> list[Written]:
    assert isinstance(table.subject, SpanSubject)
    rows = list(
        table.subject.accepted(table, iter(table.rows) if listing.is_sample else table.stream())
    )
    words = table.with_key(["tokens", "words"])
    labels = _label_columns(table, rows, params)
    tags = table.column(params.label_column) if params.label_column else table.with_key(_TAG_KEYS)
    has_tags = words is not None and tags is not None and not labels
    text = (
        table.column(params.text_column)
        if params.text_column
        else table.with_key([*TEXT_HEADINGS, "data"])
    )
    table.samples = [(words if has_tags else text) or 0]
    if not has_tags and not labels:
        raise Unlabelled(f"{table.name} has no spans, each with a start, an end and a label.")
    if has_tags:
        scheme = _scheme([_value(row, tags) for row in rows], tag_names, table.name)
    split = split_column(table, params)
    group = owner_column(table, rows, table.filled(), [], params)
    prompt = table.with_key(["prompt"])

    found: dict[object, Written] = {}
    for row in rows:
        entry = entry_at(table.name, row.line)
        entry.split = split_of(table, row, split, params)
        entry.group = None if group is None else group_in(row.cell(group))
        try:
            if has_tags:
                whole, spans = joined(_value(row, words), [scheme[t] for t in _value(row, tags)])
                own = Written.of_words(entry, whole, spans)
            else:
                own = Written(entry, _text(row, text), _spans(row, labels, prompt))
        except _Unreadable as error:
            listing.refuse(entry, "unreadable", str(error))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            cause = "it is no text with spans, each with a start, an end and a label"
            listing.refuse(entry, "unreadable", cause)
        else:  # PaddleNLP's UIE has a row for each text and class
            earlier = found.setdefault(len(found) if prompt is None else own.text, own)
            if earlier is not own:
                earlier.spans.extend(own.spans)
    listing.layout = "spans"
    listing.columns = ["text" if has_tags or text is None else table.heading(text)]
    groups = "" if group is None else f"; groups in {table.heading(group)}"
    shown = table.headings([tags or 0] if has_tags else labels)
    listing.facts.append(f"{table.name}: {table.grid.form}; spans in {shown}{groups}")
    return list(found.values())


def _value(row: Row, column: int | None) -> Any:
    return unpacked(row.values[column]) if column is not None and column < len(row.values) else None


def _text(row: Row, column: int | None) -> str:
    if column is None:
        raise _Unreadable(f"it has no text. Name its key with {setting('text_column')}")
    text = row.values[column] if column < len(row.values) else None
    return text if isinstance(text, str) else row.cell(column)


def _label_columns(table: Table, rows: list[Row], params: PrepareParams) -> list[int]:
    """Those that hold spans: the usual ones, or else any."""

    def has_spans(column: int) -> bool:
        for row in (row for row in rows if row.cell(column).startswith(("[", "{"))):
            with suppress(_Unreadable, AttributeError, IndexError, KeyError, TypeError, ValueError):
                if any(
                    span.start >= 0 for span, _ in _spans(row, [column], table.with_key(["prompt"]))
                ):
                    return True
        return False

    if params.label_column:
        return list(filter(has_spans, table.columns(params.label_column)))
    found = [c for c in range(table.width) if table.key(c) != "tokens" and has_spans(c)]
    usual = table.with_key(_SPAN_KEYS, found)
    return found if usual is None else [usual]


def _spans(row: Row, columns: list[int], prompt: int | None) -> list[tuple[Span, str | None]]:
    spans = []
    for written in filter(None, (_value(row, column) for column in columns)):
        if isinstance(written, str):
            raise _Unreadable(written if written.startswith("nobody") else "its label is no span")
        if isinstance(written, dict) and "entities" not in written:  # CLUENER's: by class and words
            places = (
                (p, name, words)
                for name, own in written.items()
                for words in own
                for p in own[words]
            )
            written = [[*place, name, words] for place, name, words in places]
        for own in written["entities"] if isinstance(written, dict) else written:
            is_answer = isinstance(own, list) and all(isinstance(item, dict) for item in own)
            name = None if prompt is None else row.cell(prompt)
            spans += [
                _span(item, name) for item in (own if is_answer else [own])
            ]  # as Argilla's are
    return spans


def _span(written: Any, prompt: str | None) -> tuple[Span, str | None]:
    if isinstance(written, dict):
        written = written | written.get("points", [{}])[0]  # as Dataturks has them
        start, end, name = (
            next((written[key] for key in keys if written.get(key) is not None), prompt)
            for keys in (_STARTS, _ENDS, _NAMES)
        )
        name, quoted = (
            name[0] if isinstance(name, list) else name,
            written.get("text", written.get("entity") if "type" in written else None),
        )
    else:
        start, end, name, quoted = [*written, None][:4]
    if type(start) is not int or type(end) is not int or not isinstance(name, str | int):
        raise TypeError
    return Span(start, end, str(name)), quoted if isinstance(quoted, str) else None


def _scheme(by_text: list[Any], names: dict[int, str], filename: str) -> dict[Any, str]:
    tags = [
        tag for own in by_text if isinstance(own, list) for tag in own if isinstance(tag, int | str)
    ]
    named = {tag: names.get(tag, "") if isinstance(tag, int) else tag for tag in tags}
    scheme = scheme_of(map(named.__getitem__, tags))
    if not scheme and any(isinstance(tag, int) for tag in named):
        advice = f"List them in a file, one on each line, and name it with {setting('class_names')}"
        raise NumberedTags(f"{filename}: its tags are numbers, not names such as B-PER. {advice}.")
    if not scheme:
        raise Unlabelled(f"{filename} has no tags such as O and B-PER.")
    return {tag: scheme[name] for tag, name in named.items() if name in scheme}
