"""Texts and labels from the rows of a data set's tables, which all get one reading."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from paddleline.labels.class_names import name_labels, note_class_file
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE
from paddleline.labels.tables.columns import Columns, owner_column, split_column, split_of
from paddleline.labels.tables.identities import group_in, may_name_owners
from paddleline.labels.tables.labels import Labels, read_labels
from paddleline.labels.tables.rows import Row, row_of, unpacked
from paddleline.labels.tables.table import HEAD_ROWS, TABLE_SUFFIXES, Table, read_table
from paddleline.sources.filenames import Split
from paddleline.tasks.text.labels.columns import as_in, label_columns, text_columns
from paddleline.tasks.text.labels.files import class_list, read_files, split_of_file
from paddleline.tasks.text.labels.listing import TextListing, Unlabelled, entry_at
from paddleline.tasks.text.labels.params import PrepareParams
from paddleline.tasks.text.labels.subject import FORMS, TextSubject

_HIDDEN_LABELS = {"-1"}  # as in the test splits of Hugging Face's data sets
_LEVEL = "##"  # between the levels of a class in PaddleNLP's trees


class _Part(NamedTuple):
    table: Table
    columns: Columns


def read_tables(names: list[str], params: PrepareParams, listing: TextListing) -> None:
    classes = class_list(listing.source, names, params)
    known = set(classes[1].values()) if classes else set()
    parts: list[_Part] = []

    def read(file: LabelFile) -> _Part:
        parts.append(_read_part(file, parts[0] if parts else None, known, params, listing))
        return parts[-1]

    others = [name for name in names if not classes or name != classes[0].name]
    found = read_files(others, params, listing, read)
    if len({len(part.table.samples) for part in parts}) > 1:
        raise Unclear("Some of the files hold pairs, and others single texts.")
    readings = read_labels([(own.table, own.columns.labels) for own, _ in found], params, known)
    has_several = any(
        own.flag_names or max(map(len, own.by_row), default=0) > 1 for own in readings
    )
    listing.multi_label |= bool(params.multi_label) or has_several
    first = parts[0].table
    listing.layout = next((key for key, form in FORMS.items() if form == first.grid.form), "table")
    if listing.layout == "lines" and params.layout == "auto":
        _refuse_unexplained_tables(first.name, params, listing)
    if listing.layout == "table" and first.header:
        listing.columns = list(map(first.heading, first.samples))
    for (part, split), labels in zip(found, readings, strict=True):
        _add_rows(part, labels.by_row, split, params, listing)
    _name_ids(names, params, listing)


def _read_part(
    file: LabelFile,
    first: _Part | None,
    known: Collection[str],
    params: PrepareParams,
    listing: TextListing,
) -> _Part:
    subject = TextSubject(params, listing, has_header=not first or bool(first.table.header))
    table = read_table(file, subject, params)
    if not table.rows:
        cause = "a header, but no rows" if table.header else "no rows"
        raise Unlabelled(f"{file.name} has {cause}.")
    # Rows in which a text has spilled over would blur what the columns hold.
    width = len(table.header) or Counter(len(row.cells) for row in table.rows).most_common(1)[0][0]
    if width < 2:
        advice = f"If a sign parts them, name it with {setting('delimiter')}"
        raise Unlabelled(f"{file.name} has no row with both a text and a label. {advice}.")
    judged = replace(table, rows=[r for r in table.rows if len(r.cells) <= width] or table.rows)
    has_levels = any(_LEVEL in name for name in known)
    texts = first and as_in(first.table, first.table.samples, judged)
    table.samples = judged.samples = texts or text_columns(judged, params)
    labels = (first and _labels_as_in(first, judged)) or label_columns(judged, params, has_levels)
    _require_labels(judged, labels, params)
    listing.multi_label |= params.label_separator != NONE and _hold_lists(judged, labels[0])
    split = split_column(judged, params)
    owners = [c for c in table.filled() if c != split and may_name_owners(table.heading(c))]
    named = owner_column(table, [], [], [], params)

    rows = []
    for row in subject.accepted(table, iter(table.rows) if listing.is_sample else table.stream()):
        if len(row.cells) > max(width, len(table.header)):
            cause = f"the row has {len(row.cells)} cells, not {width}. Put its text in quotes"
            listing.refuse(entry_at(file.name, row.line), "unreadable", cause)
        else:
            rows.append(table.narrowed(row, {*labels, *owners, split, named}))
    if has_levels and len(labels) > 1 and not table.header:
        rows, labels = [_with_paths(row, labels, known) for row in rows], labels[:1]
    table = replace(table, rows=rows)
    columns = Columns(labels, split, owner_column(table, rows, owners, labels, params))
    noun = "pair" if len(table.samples) == 2 else "text"
    roles = "" if table.grid.form in FORMS.values() else f"; {columns.description(judged, noun)}"
    listing.facts.append(f"{file.name}: {table.grid.form}{roles}")
    return _Part(table, columns)


def _labels_as_in(first: _Part, table: Table) -> list[int] | None:
    """Under another heading, a column holds the labels only if it has the first's classes."""
    labels = as_in(first.table, first.columns.labels, table)
    if labels or not (first.table.header and table.header):
        return labels
    usual = first.table.values[first.columns.labels[0]].keys()
    for column in table.filled():
        if table.values[column].keys() <= usual:
            return [column]
    raise Unlabelled(f"{table.name} has no column {first.table.headings(first.columns.labels)}.")


def _require_labels(table: Table, columns: list[int], params: PrepareParams) -> None:
    """The labels of a long file may start further down, unless it is for testing."""
    marks = {row.cell(column) for row in table.rows for column in columns}
    is_telling = len(table.rows) < HEAD_ROWS or split_of_file(table.name, params) == "test"
    if is_telling and marks <= {"", *_HIDDEN_LABELS}:
        raise Unlabelled(f"{table.name} has no labels in {table.headings(columns)}.")


def _hold_lists(table: Table, column: int) -> bool:
    values = [row.values[column] for row in table.rows if row.cell(column)]
    return bool(values) and all(isinstance(unpacked(value), list) for value in values)


def _refuse_unexplained_tables(name: str, params: PrepareParams, listing: TextListing) -> None:
    unused = (own.file or "" for own in listing.remarks if own.kind == "unused")
    for other in unused:
        if other.lower().endswith(TABLE_SUFFIXES) and not split_of_file(other, params):
            raise Unclear(
                f"{other} may label the lines of {name}, in a form that is not read. If each line "
                f"starts with its own label, set {setting('layout', 'lines')}."
            )


def _with_paths(row: Row, levels: list[int], known: Collection[str]) -> Row:
    """With each class of the tree that its levels lead to, in the place of the first level."""
    names = [row.cell(column).split(",") for column in levels]
    paths = (path for depth in range(len(names)) for path in product(*names[: depth + 1]))
    classes = [name for name in map(_LEVEL.join, paths) if name in known]
    return Row(row.line, row_of([*row.cells[: levels[0]], classes], "", row.line).cells)


def _add_rows(
    part: _Part,
    by_row: list[Labels],
    split: Split | None,
    params: PrepareParams,
    listing: TextListing,
) -> None:
    """The rows are used up, so that a large table is not held twice."""
    table, columns = part
    table.rows.reverse()
    for labels in by_row:
        row = table.rows.pop()
        entry = entry_at(table.name, row.line, labels)
        entry.split = split_of(table, row, columns.split, params) or split
        if columns.group is not None:
            entry.group = group_in(row.cell(columns.group))
        if labels or (listing.multi_label and listing.layout == "table"):
            listing.add(entry, *map(row.cell, table.samples))
        else:
            listing.refuse(entry, "unlabelled", "the row has no label")


def _name_ids(names: list[str], params: PrepareParams, listing: TextListing) -> None:
    """Where the labels are numbers, and a list beside the data names them."""
    used = listing.classes()
    if not used or not all(map(str.isdecimal, used)):
        return
    found = class_list(listing.source, names, params, count=int(used[-1]) + 1)
    if found and not set(used) <= set(found[1].values()):
        file, classes = found
        if min(classes) == 0 < int(used[0]) and int(used[-1]) == len(classes):  # as AG News does
            classes = {id_ + 1: name for id_, name in classes.items()}
        name_labels(listing.entries, classes)
        listing.declared_classes = list(classes.values())
        listing.remarks = [own for own in listing.remarks if own.file != file.name]
        note_class_file(listing, file)
