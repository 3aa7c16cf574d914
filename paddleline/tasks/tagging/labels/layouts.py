"""Tells which form a data set of spans has, and reads it."""

import re
from collections.abc import Iterator

from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Entry
from paddleline.labels.tables.rows import Grid, Row
from paddleline.labels.tables.table import read_table
from paddleline.sources.filenames import Split
from paddleline.tasks.tagging.labels.conll import (
    WORD_HEADINGS,
    read_conll,
    sentences_in,
    sentences_of,
)
from paddleline.tasks.tagging.labels.listing import Span, SpanListing
from paddleline.tasks.tagging.labels.offsets import Written, add_placed
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.tagging.labels.records import SpanSubject, read_records
from paddleline.tasks.text.labels.files import (
    class_list,
    opened,
    read_files,
    split_of_file,
    text_file,
)

_CONLL = "CoNLL"
_BRAT_SPAN = re.compile(r"T\d+\t(\S+) (\d+) (?:\S+ )*(\d+)\t(.*)")


class _Subject(SpanSubject):
    """Lines that have no header are CoNLL's, in which empty lines and quotes are data."""

    def grid(self, top: list[str], lines: Iterator[str], name: str, delimiter: str) -> Grid | None:
        layout = self.params.layout
        rows = (Row(0, line.split(delimiter)) for line in top[:10])
        is_headed = any(len(row.cells) > 1 and self.known_headings(row) > 1 for row in rows)
        has_records = any(
            re.search(r"[\[{(]\W*(\d+, ?\d+,|start|end|text)|\[\W+\w+\W+,", own) for own in top
        )
        if layout == "spans" or (
            layout == "auto" and (is_headed or has_records) and "\2" not in "".join(top)
        ):
            return None
        return Grid(_CONLL, (Row(0, [line]) for line in lines), keys=[])


def list_spans(params: PrepareParams, is_sample: bool = False) -> SpanListing:
    source, names = opened(params)
    listing = SpanListing("spans", source, is_sample=is_sample)
    classes = class_list(source, names, params)

    def read(file: LabelFile) -> list[Written]:
        subject = _Subject(params, listing)
        subject.headings |= {*WORD_HEADINGS, "pos", "sentenceid", "labels"}
        table = read_table(file, subject, params)
        word = table.with_key(WORD_HEADINGS)
        if table.grid.form == _CONLL:
            lines = (row.cells[0] for row in table.stream())
            return read_conll(sentences_in(lines, params.delimiter), file.name, params, listing)
        if word is not None and table.rows and not table.rows[0].cell(word).startswith("["):
            return read_conll(sentences_of(table), file.name, params, listing, word)
        return read_records(table, classes[1] if classes else {}, params, listing)

    others = [name for name in names if not classes or name != classes[0].name]
    found = _read_brat(names, params, listing) or read_files(others, params, listing, read)
    for texts, split in found:
        for text in texts:
            text.entry.split = text.entry.split or split
    written = [text for texts, _ in found for text in texts]
    add_placed(written, listing, is_trusted=params.layout != "auto")
    listing.merge_spellings()
    return listing


def _read_brat(
    names: list[str], params: PrepareParams, listing: SpanListing
) -> list[tuple[list[Written], Split | None]]:
    """Each text has a file of its own, and its spans another, with the suffix .ann."""
    source = listing.source
    texts = [name for name in names if name.endswith(".txt") and source.has(f"{name[:-4]}.ann")]
    found = []
    for name in texts[:100] if listing.is_sample else texts:
        marks = _BRAT_SPAN.finditer(text_file(source, f"{name[:-4]}.ann", params).text)
        spans = [(Span(int(m[2]), int(m[3]), m[1]), None if ";" in m[0] else m[4]) for m in marks]
        text = Written(Entry(name, ()), text_file(source, name, params).text, spans)
        found.append(([text], split_of_file(name, params)))
    listing.facts += [f"Layout: brat's files, such as {name}" for name in texts[:1]]
    return found
