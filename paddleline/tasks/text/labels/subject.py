"""What the table reader looks for in a file of texts, and the forms that only texts come in."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from paddleline.errors import LineError
from paddleline.labels.files import numbered
from paddleline.labels.listing import Problem
from paddleline.labels.tables.exports import flat_answers
from paddleline.labels.tables.rows import Grid, Row, row_of
from paddleline.labels.tables.subject import Record, Subject
from paddleline.labels.tables.table import Table
from paddleline.tasks.text import PAIR_HEADINGS, TEXT_HEADINGS
from paddleline.tasks.text.labels.listing import TextListing, entry_at
from paddleline.tasks.text.labels.params import WrittenParams

FORMS = {"lines": "a label, then the text, on each line", "fasttext": "fastText's lines"}
_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)")
_NO_HEADING = re.compile(r"[\d,.]+|(\S+\s+){3}.+|.{40,}|.*[\u2e80-\u9fff]{7}.*|.*[。！？].*")  # noqa: RUF001
_OTHER_HEADINGS = "category categories intent sentiment topic tag tags".split()


class WrittenSubject(Subject):
    label_headings = ("labeltext", "labelname", "label", "labels", "goldlabel", "target", "class")
    is_labelled = True

    def __init__(
        self, params: WrittenParams, listing: TextListing, has_header: bool = True
    ) -> None:
        """Without `has_header`, only known headings make one."""
        named = f"{params.text_column or ''},{params.label_column or ''}".split(",")
        usual = [*TEXT_HEADINGS, *self.label_headings, *_OTHER_HEADINGS, *sum(PAIR_HEADINGS, ())]
        super().__init__(
            [*usual, *(name for name in named if name and not name.isdecimal())],
            lambda cells: (
                has_header and len(cells) > 1 and not any(map(_NO_HEADING.fullmatch, cells))
            ),
        )
        self.params: Any = params
        self._listing = listing

    def bad_line(self, error: LineError) -> None:
        entry = entry_at(error.file or "", error.line or 0)
        self._listing.refuse(entry, "unreadable", "the line is not valid JSON")

    def accepted(self, table: Table, rows: Iterator[Row]) -> Iterator[Row]:
        """Prodigy also exports what its user rejected or passed over."""
        column = table.with_key(["answer"], table.filled())
        if column is None or not table.values[column].keys() <= {"accept", "reject", "ignore"}:
            yield from rows
            return
        for row in rows:
            if row.cell(column) in ("accept", ""):
                yield row
            else:
                entry = entry_at(table.name, row.line)
                self._listing.remarks.append(Problem.of(entry, "unlabelled", "it was not accepted"))


class TextSubject(WrittenSubject):
    def grid(self, top: list[str], lines: Iterator[str], name: str, delimiter: str) -> Grid | None:
        layout = self.params.layout
        if layout == "auto":
            layout = self._layout_of([line for line in top if line.strip()], name, delimiter)
        if layout not in FORMS:
            return None
        split = _fasttext_fields if layout == "fasttext" else lambda line: line.split(None, 1)
        rows = (row_of(split(line), name, number) for number, line in numbered(lines))
        return Grid(FORMS[layout], rows, ["label", "text"])

    def flattened(self, record: Any) -> Iterator[Record]:
        if isinstance(record, list) and len(record) == 2:  # as spaCy's examples are
            text, about = record
            record = {"text": text} | (about if isinstance(about, dict) else {"label": about})
        record = next(super().flattened(record))
        choices, results = record.get("choices"), record.get("result_list")
        if isinstance(choices, list) and isinstance(record.get("labels"), list):  # PaddleNLP's UTC
            names = [name for place, name in enumerate(choices) if place in record["labels"]]
            record |= {"labels": {"choices": names}}
        elif str(record.get("prompt")).endswith("]") and isinstance(results, list):  # and its UIE
            record |= {"label": {"choices": [own.get("text") for own in results if own]}}
        elif isinstance(results, list):  # spans, whose prompt must not pass for a class
            record |= {"label": results}
        elif "accept" in record:  # Prodigy's
            record |= {"label": {"choices": record["accept"]}}
        return flat_answers(record)

    def class_name(self, cell: str) -> str:
        """`+1` and `-1` are usual for sentiment."""
        return cell.strip() if cell.startswith("+") else super().class_name(cell)

    def _layout_of(self, lines: list[str], name: str, delimiter: str) -> str:
        params = self.params
        if sum("__label__" in line for line in lines) > len(lines) / 2:
            return "fasttext"
        is_set = params.delimiter or params.text_column or params.label_column
        has_tabs = sum("\t" in line.strip() for line in lines) > len(lines) / 2
        lasts = Counter(line.rpartition(delimiter)[2] for line in lines if delimiter in line)
        ends_in_labels = lasts.total() > 0.95 * len(lines) and 1 < len(lasts) <= len(lines) / 4
        if is_set or has_tabs or ends_in_labels or name.lower().endswith((".csv", ".tsv")):
            return "table"
        # Texts start with the same few words too, but many with a word of their own.
        firsts = Counter(line.split()[0] for line in lines)
        is_rare = sum(count == 1 for count in firsts.values()) <= max(1, len(lines) / 50)
        has_texts = len({line.split(None, 1)[-1] for line in lines}) > len(firsts)
        is_glued = any(re.search(r"\w[,;|]\w", first) for first in firsts)
        is_prose = (
            sum(bool(re.match(r"[A-Z][a-z]*,? [a-z]", own)) for own in lines) > len(lines) / 2
        )
        return "lines" if is_rare and has_texts and not is_glued and not is_prose else "table"


def _fasttext_fields(line: str) -> list[Any]:
    return [
        {"choices": _FASTTEXT.findall(line)},
        _FASTTEXT.sub("", line).strip().removeprefix(", "),
    ]
