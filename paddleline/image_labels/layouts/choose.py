"""Decides whether a source's labels come from class folders, label tables or file names.

If the source could be read in more than one way, the error names the setting that selects each.
Otherwise, whatever the chosen reading leaves unused is only reported.
"""

from contextlib import suppress

from paddleline.data.names import some
from paddleline.errors import LineError, UserError
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts import class_folders, file_names, listed
from paddleline.image_labels.layouts.agreement import (
    add_to_folders,
    is_one_to_one,
    repeats_folders,
)
from paddleline.image_labels.layouts.class_folders import read_class_folders
from paddleline.image_labels.layouts.columns import candidate_columns
from paddleline.image_labels.layouts.file_names import read_file_names
from paddleline.image_labels.layouts.label_files import (
    LabelFiles,
    conventional,
    families,
    is_named_like_labels,
)
from paddleline.image_labels.layouts.listed import files_of, read_tables
from paddleline.image_labels.layouts.refusals import (
    AS_FOLDERS,
    folders_or,
    refuse_shapes,
    undecided,
    why_unread,
)
from paddleline.image_labels.params import ReadingParams
from paddleline.labels.listing import Listing, Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.columns import (
    is_categorical,
    is_label_heading,
)
from paddleline.labels.tables.table import Table


def choose_reading(
    images: Images, masks: set[str], files: LabelFiles, params: ReadingParams
) -> Listing:
    if params.layout == file_names.LAYOUT:
        return read_file_names(images, params)
    folders = read_class_folders(images, params)
    if params.layout == class_folders.LAYOUT or params.class_level:
        return folders
    table_requested = files.is_given or _wants_table(params)
    may_be_folders = folders.is_plausible and not table_requested
    tables = _label_tables(files, may_be_folders, params)
    usual = conventional([*tables, *files.faults])
    for name in usual:
        if name in files.faults:
            raise files.faults[name]
    if not tables or not (usual or table_requested):
        refuse_shapes(images, masks, files, folders)
    if not tables:
        return _without_tables(images, files, folders, params)
    if may_be_folders:
        return _folders_or_tables(folders, tables, usual, files, images, params)
    return read_tables(_tables_to_read(tables, usual, files, images, params), files, images, params)


def _wants_table(params: ReadingParams) -> bool:
    return params.layout == listed.LAYOUT or bool(params.label_column)


def _folders_or_tables(
    folders: Listing,
    tables: dict[str, Table],
    usual: list[str],
    files: LabelFiles,
    images: Images,
    params: ReadingParams,
) -> Listing:
    """Choose between plausible class folders and the tables beside them.

    `usual` lists the tables with conventional names. Only those can overrule the folders.
    """

    def is_redundant(table: Table) -> bool:
        return repeats_folders(table, folders, files, images)

    if not usual and all(map(is_redundant, tables.values())):
        return folders
    try:
        chosen = _tables_to_read(tables, usual, files, images, params)
        reading = read_tables(chosen, files, images, params)
    except UserError as error:
        if usual and isinstance(error, LineError):
            raise
        if usual and is_redundant(tables[usual[0]]):
            return folders
        raise folders_or(folders, str(error)) from None
    return _reconcile(folders, reading, chosen[0], is_conventional=bool(usual))


def _reconcile(folders: Listing, reading: Listing, table: Table, is_conventional: bool) -> Listing:
    """Choose between the folders' labels and the table's, by the images that both label."""
    folder_labels = {entry.file: entry.labels for entry in folders.entries}
    shared = [entry for entry in reading.entries if entry.file in folder_labels]
    pairs = [(folder_labels[entry.file], entry.labels) for entry in shared]
    is_headed = any(is_label_heading(table, column) for column in range(len(table.header)))
    if not pairs:
        if reading.entries and add_to_folders(folders, reading):
            return folders
    elif is_one_to_one(pairs):
        only_holds_out = all(entry.split in ("val", "test") for entry in reading.entries)
        covers_data_set = not only_holds_out or len(pairs) > len(folder_labels) / 2
        return reading if is_conventional and covers_data_set else folders
    elif is_conventional and (is_headed or not table.header or reading.multi_label):
        reading.facts.append(f"Not taken for classes: the folders {some(folders.classes())}")
        return reading
    found = f"gives {some(reading.classes())}" if reading.entries else "names other files"
    raise folders_or(
        folders, f"{table.name} {found}. For those, set {setting('label_file', table.name)}."
    )


def _label_tables(files: LabelFiles, is_strict: bool, params: ReadingParams) -> dict[str, Table]:
    """The tables that likely hold labels. If none does, and not `is_strict`, those that might."""
    possible = {}
    likely = {}
    for name, table in files.tables.items():
        columns = _candidate_columns(table, params)
        if not columns:
            continue
        possible[name] = table
        has_classes = any(is_categorical(table.values[column]) for column in columns)
        if has_classes or is_named_like_labels(name) or files.is_given:
            likely[name] = table
    return likely if likely or is_strict else possible


def _candidate_columns(table: Table, params: ReadingParams) -> list[int]:
    try:
        columns = candidate_columns(table, params)
    except UserError:  # it lacks the column that a setting names
        return []
    return [column for column in columns if column < len(table.values)]


def _tables_to_read(
    tables: dict[str, Table],
    usual: list[str],
    files: LabelFiles,
    images: Images,
    params: ReadingParams,
) -> list[Table]:
    """The tables to read: those that the user gave, or else those with conventional names.

    Failing both, the tables must list different images, or agree in full.
    """
    names = list(tables) if files.is_given else usual
    if names:
        return [tables[name] for name in names]
    groups = [[tables[name] for name in family] for family in families(list(tables))]
    if len(groups) == 1:
        return groups[0]
    if _list_different_images(groups, files, images):
        return [table for group in groups for table in group]
    if _all_agree(groups, files, images, params):
        return groups[0]
    examples = []
    for group in groups:
        training = [table for table in group if files.split_of(table.name) == "train"]
        examples.append((training or group)[0].name)
    raise Unclear(
        f"{some(examples)} could each hold the labels. Name one with {setting('label_file')}."
    )


def _list_different_images(groups: list[list[Table]], files: LabelFiles, images: Images) -> bool:
    by_group = []
    for group in groups:
        by_group.append(
            {file for table in group for file in files_of(table, files, images) if file}
        )
    return sum(map(len, by_group)) == len(set().union(*by_group))


def _all_agree(
    groups: list[list[Table]], files: LabelFiles, images: Images, params: ReadingParams
) -> bool:
    """Whether every group of tables gives the same images the same labels and splits."""
    readings = set()
    with suppress(UserError):
        for group in groups:
            entries = read_tables(group, files, images, params).entries
            readings.add(frozenset((entry.file, entry.labels, entry.split) for entry in entries))
        return len(readings) == 1
    return False


def _without_tables(
    images: Images, files: LabelFiles, folders: Listing, params: ReadingParams
) -> Listing:
    """Read class folders or else file names, or raise with the reasons why neither will do."""
    faults = [error for name, error in files.faults.items() if is_named_like_labels(name)]
    table_requested = _wants_table(params)
    has_splits = all(files.split_of(name) for name in files.tables)
    if folders.is_plausible and not table_requested and (has_splits or not files.is_given):
        if faults:
            raise folders_or(folders, str(faults[0]))
        return folders
    if files.faults and not files.tables:
        raise next(iter(faults or files.faults.values()))
    reasons = list(why_unread(files, images, params))
    names = read_file_names(images, params)
    if names.is_plausible and not (reasons or table_requested or _are_nested(folders, images)):
        return names
    for doubt in folders.doubts:
        reasons.append(f"As class folders: {doubt}. To read them so anyway, set {AS_FOLDERS}.")
    if names.is_plausible:
        as_names = setting("layout", file_names.LAYOUT)
        reasons.append(f"The files' names give {some(names.classes())}. For those, set {as_names}.")
    if table_requested and not reasons:
        reasons.append(f"No file in the source names its {images.noun}s.")
    if reasons:
        raise undecided(reasons)
    return folders  # with too few classes, as the audit will say


def _are_nested(folders: Listing, images: Images) -> bool:
    """Whether the class folders have subfolders, so that the classes may be at either level."""
    classes = set(folders.classes())
    parents = {name for folder in images.by_folder for name in folder[:-1]}
    return len(classes) > 1 and not classes.isdisjoint(parents)
