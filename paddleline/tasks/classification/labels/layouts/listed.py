"""Labels and splits from tables that name the images."""

from collections import defaultdict
from collections.abc import Iterator

from paddleline.errors import LineError
from paddleline.labels.listing import Entry, Listing, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split
from paddleline.sources.text import some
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


def read_tables(
    tables: list[Table], files: LabelFiles, images: Images, params: ReadingParams
) -> Listing:
    tables = _labelled_alike(tables, files, params)
    listing = Listing(LAYOUT, label_files=[files.holder.path / table.name for table in tables])
    rows: list[tuple[Entry, str | None]] = []  # each as it is written, with the file that it means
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
            listing.facts += _facts(tables, columns)

    rows = _one_row_each(rows, params)
    everything = [entry for entry, _ in rows]
    has_several = any(len(entry.labels) > 1 for entry in everything)
    listing.multi_label = has_several or bool(params.multi_label)
    if has_several and params.multi_label is False:
        entry = next(entry for entry in everything if len(entry.labels) > 1)
        cause = "the image has several labels, but prepare.multi_label is false."
        raise LineError(entry.listed_in, entry.line, cause)
    for entry, file in rows:
        if not entry.labels and not (listing.multi_label and flag_names):
            listing.unusable.append(Problem.of(entry, "unlabelled", "the line has no label"))
        elif file:
            entry.file = file
            listing.entries.append(entry)
        else:
            listing.unusable.append(Problem.of(entry, "missing", "the file is missing"))
    _name_classes(listing, everything, tables[0], flag_names, files, images, params)
    _splits_from_folders(listing.entries, params)
    return listing


def _labelled_alike(tables: list[Table], files: LabelFiles, params: ReadingParams) -> list[Table]:
    """Put the training table first. A contest's test table has its other columns, and no labels."""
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
    for row, own in zip(table.rows, labels, strict=True):
        yield Entry(
            file=row.cell(table.image).replace("\\", "/"),
            labels=own,
            split=split_of(table, row, columns.split, params) or split,
            group=None if columns.group is None else row.cell(columns.group) or None,
            listed_in=table.name,
            line=row.line,
        )


def _refuse_stray_cells(table: Table) -> None:
    for row in table.rows if table.header else ():
        if len(row.cells) > len(table.header):
            raise LineError(
                table.name,
                row.line,
                "the line has more fields than the header. "
                "Put quotes around a field that contains the separator.",
            )


def _one_row_each(
    rows: list[tuple[Entry, str | None]], params: ReadingParams
) -> list[tuple[Entry, str | None]]:
    """Some tables give an image a row for each of its labels."""
    if params.multi_label is False or len({entry.file for entry, _ in rows}) == len(rows):
        return rows
    firsts: dict[tuple[str | None, str], tuple[Entry, str | None]] = {}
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
            f"{table}: {len(repeated):,} images, such as {file}, are on several rows with "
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
    holder, class_file = files.holder, files.class_file(table.name)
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
        for entry in entries if numbers else ():
            entry.labels = tuple(numbers[label] for label in entry.labels)
        listing.merge_spellings()


def _splits_from_folders(entries: list[Entry], params: ReadingParams) -> None:
    if any(entry.split for entry in entries) or params.split_column:
        return
    folders = {entry.file.rpartition("/")[0] for entry in entries}
    parts = {folder: tuple(folder.split("/")) for folder in folders}
    known = split_folders(parts.values(), params)
    splits = {folder: split_above(own, known) for folder, own in parts.items()}
    # Classes called valid and test are not splits.
    names = {label.casefold() for entry in entries for label in entry.labels}
    if all(splits.values()) and names.isdisjoint(folder[-1].casefold() for folder in known):
        for entry in entries:
            entry.split = splits[entry.file.rpartition("/")[0]]


def _facts(tables: list[Table], columns: Columns) -> Iterator[str]:
    table = tables[0]
    yield f"Layout: labels in {some([table.name for table in tables])} ({table.grid.form})"
    roles = {"images": [table.image], "labels": columns.labels}
    roles |= {"splits": [columns.split]} if columns.split is not None else {}
    roles |= {"groups": [columns.group]} if columns.group is not None else {}
    used = {column for own in roles.values() for column in own}
    said = [f"{role} in {some(list(map(table.heading, own)))}" for role, own in roles.items()]
    unused = [table.heading(c) for c, values in enumerate(table.values) if values and c not in used]
    yield f"Columns: {'; '.join(said)}" + (f"; not used: {some(unused)}" if unused else "")


def _encoding_remarks(table: Table) -> Iterator[Problem]:
    if encoding := table.grid.guessed_encoding:
        cells = (cell for row in table.grid.rows for cell in row.cells if not cell.isascii())
        yield Problem.of_encoding(table.name, encoding, next(cells, ""), setting("encoding"))
