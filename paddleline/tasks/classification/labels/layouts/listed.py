"""Labels and splits from tables that name the images."""

from collections import defaultdict
from collections.abc import Iterator

from paddleline.data.names import some
from paddleline.errors import LineError
from paddleline.labels.identities import group_in
from paddleline.labels.listing import Entry, Listing, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split
from paddleline.tasks.classification.labels.layouts.class_names import name_labels, read_class_names
from paddleline.tasks.classification.labels.layouts.folder_names import split_above, split_folders
from paddleline.tasks.classification.labels.layouts.label_files import LabelFiles, named_file
from paddleline.tasks.classification.labels.layouts.lookup import find_files
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables.columns import Columns, find_columns, split_of
from paddleline.vision.labels.tables.labels import read_labels, same_numbers
from paddleline.vision.labels.tables.table import Table

LAYOUT = "table"
_LEAST_REPEATS = 3

# A row's entry, with the path as written, and the image that it resolves to, if any.
_ResolvedRow = tuple[Entry, str | None]


def read_tables(
    tables: list[Table], files: LabelFiles, images: Images, params: ReadingParams
) -> Listing:
    tables = _tables_with_labels(tables, files, params)
    listing = Listing(LAYOUT, label_files=[files.holder.path / table.name for table in tables])
    rows: list[_ResolvedRow] = []
    flag_names: list[str] = []
    for table in tables:
        columns = find_columns(table, params)
        _refuse_stray_cells(table)
        labels = read_labels(table, columns.labels, params)
        flag_names += [name for name in labels.flag_names or () if name not in flag_names]
        entries = _entries(table, columns, labels.by_row, files.split_of(table.name), params)
        rows += zip(entries, files_of(table, files, images), strict=True)
        listing.remarks += _encoding_remarks(table)
        if table is tables[0]:
            listing.facts += _facts(tables, columns, images.noun)

    rows = _merge_repeated_images(rows, params)
    all_entries = [entry for entry, _ in rows]
    listing.multi_label = _is_multi_label(all_entries, params)
    _add_rows(listing, rows, allow_no_labels=listing.multi_label and bool(flag_names))
    _name_classes(listing, all_entries, tables[0], flag_names, files, images, params)
    _splits_from_folders(listing.entries, params)
    return listing


def _is_multi_label(entries: list[Entry], params: ReadingParams) -> bool:
    example = next((entry for entry in entries if len(entry.labels) > 1), None)
    if example is None:
        return bool(params.multi_label)
    if params.multi_label is False:
        cause = "the file has several labels, but prepare.multi_label is false."
        raise LineError(example.listed_in, example.line, cause)
    return True


def _add_rows(listing: Listing, rows: list[_ResolvedRow], allow_no_labels: bool) -> None:
    """Add each row to the listing's entries, or to its unusable ones."""
    for entry, file in rows:
        if not entry.labels and not allow_no_labels:
            listing.unusable.append(Problem.of(entry, "unlabelled", "the line has no label"))
        elif file:
            entry.file = file
            listing.entries.append(entry)
        else:
            listing.unusable.append(Problem.of(entry, "missing", "the file is missing"))


def _tables_with_labels(
    tables: list[Table], files: LabelFiles, params: ReadingParams
) -> list[Table]:
    """Put the training table first, and drop those that lack its labels, as Kaggle's test.csv."""
    first, *others = sorted(tables, key=lambda table: files.split_of(table.name) != "train")
    column = find_columns(first, params).labels[0]

    def has_labels(table: Table) -> bool:
        if not (first.header and table.header) or first.heading(column) in table.header:
            return True
        known = first.values[column].keys()
        return any(values.keys() <= known for values in table.values if values)

    return [first, *filter(has_labels, others)]


def files_of(table: Table, files: LabelFiles, images: Images) -> list[str | None]:
    """The image that each row names."""
    bases = files.bases(table.name, images.source)
    return find_files(table, bases, files.split_of(table.name), images)


def _entries(
    table: Table,
    columns: Columns,
    labels: list[tuple[str, ...]],
    split: Split | None,
    params: ReadingParams,
) -> Iterator[Entry]:
    for row, row_labels in zip(table.rows, labels, strict=True):
        group = "" if columns.group is None else row.cell(columns.group)
        yield Entry(
            file=row.cell(table.image).replace("\\", "/"),
            labels=row_labels,
            split=split_of(table, row, columns.split, params) or split,
            group=group_in(group),
            listed_in=table.name,
            line=row.line,
        )


def _refuse_stray_cells(table: Table) -> None:
    if not table.header:
        return
    for row in table.rows:
        if len(row.cells) > len(table.header):
            raise LineError(
                table.name,
                row.line,
                "the line has more fields than the header. "
                "Put quotes around a field that contains the separator.",
            )


def _merge_repeated_images(rows: list[_ResolvedRow], params: ReadingParams) -> list[_ResolvedRow]:
    """With `multi_label`, merge an image's rows. If it is unset and many rows differ, raise."""
    if params.multi_label is False or len({entry.file for entry, _ in rows}) == len(rows):
        return rows
    firsts: dict[tuple[str | None, str], _ResolvedRow] = {}
    labels: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for entry, file in rows:
        key = entry.listed_in, file or entry.file
        firsts.setdefault(key, (entry, file))
        labels[key] += entry.labels
    if params.multi_label:
        for key, (entry, _) in firsts.items():
            entry.labels = tuple(dict.fromkeys(labels[key]))
        return list(firsts.values())
    repeated = [key for key, (entry, _) in firsts.items() if {*labels[key]} != {*entry.labels}]
    if len(repeated) >= max(_LEAST_REPEATS, 0.05 * len(firsts)):
        table, file = repeated[0]
        raise Unclear(
            f"{table}: {len(repeated):,} files, such as {file}, are on several rows with "
            f"different labels. If each has all of those, set {setting('multi_label')}. "
            "If the rows disagree, set --no-multi-label."
        )
    return rows


def _name_classes(
    listing: Listing,
    entries: list[Entry],
    table: Table,
    flag_names: list[str],
    files: LabelFiles,
    images: Images,
    params: ReadingParams,
) -> None:
    """Take the class names from a class-name file, the table's own list or its flag columns."""
    holder = files.holder
    class_file = files.class_file(table.name)
    if params.class_names:
        holder = holder if holder.has(params.class_names) else images.source
        class_file = named_file(params.class_names, holder, "class_names")
    used = {label for entry in entries for label in entry.labels}
    names = table.grid.class_names
    if class_file:
        names = read_class_names(holder, class_file, used, listing, params)
    if names:
        name_labels(entries, names)
        listing.declared_classes = list(names.values())
    elif flag_names:
        listing.declared_classes = flag_names
    else:
        numbers = same_numbers(used)
        if numbers:
            for entry in entries:
                entry.labels = tuple(numbers[label] for label in entry.labels)
        listing.merge_spellings()


def _splits_from_folders(entries: list[Entry], params: ReadingParams) -> None:
    if any(entry.split for entry in entries) or params.split_column:
        return
    folders = {entry.file.rpartition("/")[0] for entry in entries}
    parts = {folder: tuple(folder.split("/")) for folder in folders}
    known = split_folders(parts.values(), params)
    splits = {folder: split_above(parts[folder], known) for folder in parts}
    # Classes called valid and test are not splits.
    names = {label.casefold() for entry in entries for label in entry.labels}
    if all(splits.values()) and names.isdisjoint(folder[-1].casefold() for folder in known):
        for entry in entries:
            entry.split = splits[entry.file.rpartition("/")[0]]


def _facts(tables: list[Table], columns: Columns, noun: str) -> Iterator[str]:
    table = tables[0]
    yield f"Layout: labels in {some([table.name for table in tables])} ({table.grid.form})"
    roles = {f"{noun}s": [table.image], "labels": columns.labels}
    if columns.split is not None:
        roles["splits"] = [columns.split]
    if columns.group is not None:
        roles["groups"] = [columns.group]
    parts = []
    used: set[int] = set()
    for role, role_columns in roles.items():
        headings = [table.heading(column) for column in role_columns]
        parts.append(f"{role} in {some(headings)}")
        used.update(role_columns)
    unused = [table.heading(c) for c, values in enumerate(table.values) if values and c not in used]
    if unused:
        parts.append(f"not used: {some(unused)}")
    yield f"Columns: {'; '.join(parts)}"


def _encoding_remarks(table: Table) -> Iterator[Problem]:
    encoding = table.grid.guessed_encoding
    if encoding:
        cells = (cell for row in table.grid.rows for cell in row.cells if not cell.isascii())
        yield Problem.of_encoding(table.name, encoding, next(cells, ""), setting("encoding"))
