"""Spans in JSON, as doccano, Label Studio, Prodigy, spaCy and Hugging Face write them."""

from typing import Any

from paddleline.labels.grid import MAX_COLUMNS, column_named
from paddleline.labels.identities import group_in, identity_column, may_name_owners
from paddleline.labels.listing import Entry
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.tasks.tagging.labels.conll import TAG, joined
from paddleline.tasks.tagging.labels.listing import Span, SpanListing
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.text.labels.cells import usable_records
from paddleline.tasks.text.labels.listing import Unlabelled, entry_at

_SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations")
_TAG_KEYS = ("ner_tags", "tags", "labels", "ner")


class _Unreadable(Exception):
    """Its message is the cause."""


def read_records(text: str, name: str, params: PrepareParams, listing: SpanListing) -> None:
    found = 0
    causes = []
    records = []
    for line, record in usable_records(text, name, listing):
        entry = entry_at(name, line)
        try:
            flat = _flat(record)
            tagged = _tagged(flat, params)
        except _Unreadable as cause:
            causes.append((entry, str(cause)))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            causes.append(
                (entry, "it is no text with spans, each with a start, an end and a label")
            )
        else:
            found += bool(tagged[1])
            listing.add_tagged(entry, *tagged)
            records.append((entry, _plain_values(flat)))
    if not found:
        raise Unlabelled(f"{name} has no spans{f': {causes[0][1]}' if causes else ''}.")
    for entry, why in causes:
        listing.refuse(entry, "unreadable", why)
    listing.layout = "spans"
    listing.facts.append(f"{name}: JSON, with spans in characters")
    listing.columns = [params.text_column or "text"]
    _set_groups(records, name, params, listing)


def _plain_values(record: dict[str, Any]) -> dict[str, str]:
    """With those under `meta`, where Prodigy and doccano keep a text's own."""
    meta = record.get("meta")
    values = (meta if isinstance(meta, dict) else {}) | record
    return {key: str(value) for key, value in values.items() if isinstance(value, str | int)}


def _set_groups(
    records: list[tuple[Entry, dict[str, str]]],
    name: str,
    params: PrepareParams,
    listing: SpanListing,
) -> None:
    keys = list(dict.fromkeys(key for _, values in records for key in values))[:MAX_COLUMNS]
    if not params.group_column:
        named = filter(may_name_owners, keys)
        columns = {key: [values.get(key, "") for _, values in records] for key in named}
        key = identity_column(columns, [()] * len(records), name)
    elif params.group_column == NONE:
        key = None
    else:
        key = keys[column_named(params.group_column, keys, len(keys), name)]
    if key:
        listing.facts.append(f"{name}: groups in {key}")
        for entry, values in records:
            entry.group = group_in(values.get(key, ""))


def _flat(record: Any) -> dict[str, Any]:
    if isinstance(record, list):  # spaCy's
        return {"text": record[0], **record[1]}
    if not isinstance(record.get("data"), dict):
        return dict(record)
    answers = [
        own for own in record["annotations"] if not own.get("was_cancelled")
    ]  # Label Studio's
    if not answers:
        raise _Unreadable("nobody has labelled it")
    values = [result["value"] for result in answers[-1]["result"] if "value" in result]
    return record["data"] | {"spans": [value for value in values if "start" in value]}


def _tagged(record: dict[str, Any], params: PrepareParams) -> tuple[str, list[Span]]:
    words = record.get("tokens") or record.get("words")
    named = [params.label_column] if params.label_column else []
    tag_keys = [key for key in named or _TAG_KEYS if key in record]
    if words and isinstance(words[0], str) and tag_keys:
        tags = record[tag_keys[0]]
        if not all(isinstance(tag, str) and TAG.fullmatch(tag) for tag in tags):
            raise _Unreadable("its tags must be names such as O and B-PER, not numbers")
        return joined(words, tags)
    if record.get("answer", "accept") != "accept":  # Prodigy's
        raise _Unreadable("it was not accepted")
    text = record.get(params.text_column or "text")
    if not isinstance(text, str):
        raise _Unreadable(f"it has no text. Name its key with {setting('text_column')}")
    written: list[Any] = next((record[key] for key in named or _SPAN_KEYS if record.get(key)), [])
    return text, [_span(own, text) for own in written]


def _span(written: Any, text: str) -> Span:
    quoted = None
    if isinstance(written, list):
        start, end, name = written
    else:
        start, end = (written.get(key, written.get(f"{key}_offset")) for key in ("start", "end"))
        name = written.get("label", written.get("type")) or written["labels"][0]
        quoted = written.get("text")
    if type(start) is not int or type(end) is not int or not isinstance(name, str | int):
        raise TypeError
    if not quoted or text[start:end] == quoted:
        return Span(start, end, str(name))
    # A browser counts an emoji as two.
    units = text.encode("utf-16-le")
    start, end = (len(units[: 2 * place].decode("utf-16-le", "replace")) for place in (start, end))
    if text[start:end] != quoted:
        raise _Unreadable(f"a span quotes {quoted!r}, but its offsets point at other characters")
    return Span(start, end, str(name))
