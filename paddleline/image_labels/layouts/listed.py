"""Labels and splits from tables that name the images."""

from collections import defaultdict
from collections.abc import Iterator

from paddleline.data.names import some
from paddleline.errors import LineError
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts.columns import find_columns
from paddleline.image_labels.layouts.folder_names import split_above, split_folders
from paddleline.image_labels.layouts.label_files import LabelFiles, named_file
from paddleline.image_labels.layouts.lookup import find_files
from paddleline.image_labels.params import ReadingParams
from paddleline.labels.class_names import name_labels, note_class_file, read_class_names
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Entry, Listing, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.columns import Columns, split_column, split_of
from paddleline.labels.tables.identities import group_in
from paddleline.labels.tables.labels import read_labels, same_numbers
from paddleline.labels.tables.table import Table
from paddleline.sources.filenames import Split

LAYOUT = "table"
_LEAST_REPEATS = 3

# A row's entry, with the path as written, and the image that it resolves to, if any.
_ResolvedRow = tuple[Entry, str | None]


def read_tables(
    tables: list[Table], files: LabelFiles, images: Images, params: ReadingParams
) -> Listing:
    found = _tables_with_labels(tables, files, images, params)
    first, first_columns = found[0]
    names = [table.name for table, _ in found]
    listing = Listing(LAYOUT, images.source, label_files=[files.holder.path / own for own in names])
    listing.facts = [
        f"Layout: labels in {some(names)} ({first.grid.form})",
        f"Columns: {first_columns.description(first, images.noun)}",
    ]
    class_file = _class_file(first, files, images, params)
    known = read_class_names(class_file).values() if class_file else ()
    readings = read_labels([(table, own.labels) for table, own in found], params, set(known))
    rows: list[_ResolvedRow] = []
    for (table, columns), labels in zip(found, readings, strict=True):
        entries = _entries(table, columns, labels.by_row, files.split_of(table.name), params)
        rows += zip(entries, files_of(table, files, images), strict=True)
        listing.remarks += files.remarks[table.name]
    flag_names = list(dict.fromkeys(name for own in readings for name in own.flag_names or ()))

    rows = _merge_repeated_images(rows, params)
    all_entries = [entry for entry, _ in rows]
    listing.multi_label = _is_multi_label(all_entries, params)
    _add_rows(listing, rows, allow_no_labels=listing.multi_label and bool(flag_names))
    _name_classes(listing, all_entries, first, flag_names, class_file)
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
    tables: list[Table], files: LabelFiles, images: Images, params: ReadingParams
) -> list[tuple[Table, Columns]]:
    """The training table first. Those that lack its labels, as Kaggle's test.csv, are dropped."""
    first, *others = sorted(tables, key=lambda table: files.split_of(table.name) != "train")
    columns = find_columns(first, images, params)
    column = columns.labels[0]
    found = [(first, columns)]
    for table in others:
        if (table.header, table.sample, table.width) == (first.header, first.sample, first.width):
            found.append((table, columns._replace(split=split_column(table, params))))
        elif (
            not (first.header and table.header)
            or first.heading(column) in table.header
            or any(
                values.keys() <= first.values[column].keys() for values in table.values if values
            )
        ):
            found.append((table, find_columns(table, images, params)))
    return found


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
    for row, row_labels in zip(table.checked(), labels, strict=True):
        group = "" if columns.group is None else row.cell(columns.group)
        yield Entry(
            file=row.cell(table.sample).replace("\\", "/"),
            labels=row_labels,
            split=split_of(table, row, columns.split, params) or split,
            group=group_in(group),
            listed_in=table.name,
            line=row.line,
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


def _class_file(
    table: Table, files: LabelFiles, images: Images, params: ReadingParams
) -> LabelFile | None:
    holder, name = files.holder, files.class_file(table.name)
    if params.class_names:
        holder = holder if holder.has(params.class_names) else images.source
        name = named_file(params.class_names, holder, "class_names")
    return LabelFile(holder, name, params.encoding) if name else None


def _name_classes(
    listing: Listing,
    entries: list[Entry],
    table: Table,
    flag_names: list[str],
    class_file: LabelFile | None,
) -> None:
    """Take the class names from a class-name file, the table's own list or its flag columns."""
    used = {label for entry in entries for label in entry.labels}
    names = table.grid.class_names
    if class_file:
        names = read_class_names(class_file, used)
        note_class_file(listing, class_file)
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
