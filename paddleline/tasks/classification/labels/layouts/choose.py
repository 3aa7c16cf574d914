"""Weighs the readings of a source, and returns the one that is clearly right.

Whatever a reading leaves unexplained counts against it. It is refused where another reading could
be meant, and is otherwise reported.
"""

from contextlib import suppress

from paddleline.errors import LineError, UserError
from paddleline.labels.listing import Listing, Unclear
from paddleline.labels.params import setting
from paddleline.sources.text import some
from paddleline.tasks.classification.labels.layouts import class_folders, file_names, listed
from paddleline.tasks.classification.labels.layouts.agreement import (
    add_to_folders,
    is_one_to_one,
    repeats_folders,
)
from paddleline.tasks.classification.labels.layouts.class_folders import read_class_folders
from paddleline.tasks.classification.labels.layouts.file_names import read_file_names
from paddleline.tasks.classification.labels.layouts.label_files import (
    LabelFiles,
    conventional,
    families,
    is_named_like_labels,
)
from paddleline.tasks.classification.labels.layouts.listed import files_of, read_tables
from paddleline.tasks.classification.labels.layouts.refusals import (
    AS_FOLDERS,
    folders_or,
    refuse_shapes,
    undecided,
    why_unread,
)
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables.columns import (
    has_label_heading,
    is_categorical,
    label_candidates,
)
from paddleline.vision.labels.tables.table import Table


def choose_reading(
    images: Images, masks: set[str], files: LabelFiles, params: ReadingParams
) -> Listing:
    if params.layout == file_names.LAYOUT:
        return read_file_names(images, params)
    folders = read_class_folders(images, params)
    if params.layout == class_folders.LAYOUT or params.class_level:
        return folders
    may_be_folders = folders.is_plausible and not (files.is_given or _wants_table(params))
    tables = _label_tables(files, may_be_folders, params)
    usual = conventional([*tables, *files.faults])
    for name in usual:
        if name in files.faults:
            raise files.faults[name]
    if not tables or not (usual or files.is_given or _wants_table(params)):
        refuse_shapes(images, masks, files, folders)
    if not tables:
        return _without_tables(images, files, folders, params)
    if may_be_folders:
        return _folders_or_tables(folders, tables, usual, files, images, params)
    return read_tables(_chosen(tables, usual, files, images, params), files, images, params)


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
    """The folders make sense, and so may the tables. Conventional names give those more weight."""
    if not usual and all(repeats_folders(t, folders, files, images) for t in tables.values()):
        return folders
    try:
        chosen = _chosen(tables, usual, files, images, params)
        reading = read_tables(chosen, files, images, params)
    except UserError as error:
        if usual and isinstance(error, LineError):
            raise
        if usual and repeats_folders(tables[usual[0]], folders, files, images):
            return folders
        raise folders_or(folders, str(error)) from None

    filed = {entry.file: entry.labels for entry in folders.entries}
    pairs = [(filed[entry.file], entry.labels) for entry in reading.entries if entry.file in filed]
    table = chosen[0]
    if not pairs:
        if reading.entries and add_to_folders(folders, reading):
            return folders
    elif is_one_to_one(pairs):
        only_holds_out = all(entry.split in ("val", "test") for entry in reading.entries)
        lists_the_data = not only_holds_out or len(pairs) > len(filed) / 2
        return reading if usual and lists_the_data else folders
    elif usual and (has_label_heading(table) or not table.header or reading.multi_label):
        reading.facts.append(f"Not taken for classes: the folders {some(folders.classes())}")
        return reading
    found = f"gives {some(reading.classes())}" if reading.entries else "names other images"
    raise folders_or(
        folders, f"{table.name} {found}. For those, set {setting('label_file', table.name)}."
    )


def _label_tables(files: LabelFiles, is_strict: bool, params: ReadingParams) -> dict[str, Table]:
    """The tables that may hold labels. Beside sound class folders, their values have to recur."""

    def candidates(table: Table) -> list[int]:
        with suppress(UserError):  # it lacks the column that a setting names
            return [c for c in label_candidates(table, params) if c < len(table.values)]
        return []

    possible = {name: table for name, table in files.tables.items() if candidates(table)}
    likely = {
        name: table
        for name, table in possible.items()
        if any(is_categorical(table.values[column]) for column in candidates(table))
        or is_named_like_labels(name)
        or files.is_given
    }
    return likely if likely or is_strict else possible


def _chosen(
    tables: dict[str, Table],
    usual: list[str],
    files: LabelFiles,
    images: Images,
    params: ReadingParams,
) -> list[Table]:
    """The tables to read. Unusual ones must divide the images among them, or say the same."""
    if names := list(tables) if files.is_given else usual:
        return [tables[name] for name in names]
    groups = [[tables[name] for name in family] for family in families(list(tables))]
    if len(groups) == 1:
        return groups[0]
    named = [{f for table in own for f in files_of(table, files, images) if f} for own in groups]
    if sum(map(len, named)) == len(set().union(*named)):
        return [table for group in groups for table in group]
    with suppress(UserError):
        readings = [read_tables(group, files, images, params).entries for group in groups]
        if len({frozenset((e.file, e.labels, e.split) for e in own) for own in readings}) == 1:
            return groups[0]
    firsts = [
        min(group, key=lambda table: files.split_of(table.name) != "train").name for group in groups
    ]
    raise Unclear(
        f"{some(firsts)} could each hold the labels. Name one with {setting('label_file')}."
    )


def _without_tables(
    images: Images, files: LabelFiles, folders: Listing, params: ReadingParams
) -> Listing:
    faults = [error for name, error in files.faults.items() if is_named_like_labels(name)]
    is_asked_for = _wants_table(params)
    has_splits = all(files.split_of(name) for name in files.tables)
    if folders.is_plausible and not is_asked_for and (has_splits or not files.is_given):
        if faults:
            raise folders_or(folders, str(faults[0]))
        return folders
    if files.faults and not files.tables:
        raise next(iter(faults or files.faults.values()))
    reasons = list(why_unread(files, params))
    names = read_file_names(images, params)
    if names.is_plausible and not (reasons or is_asked_for or _are_nested(folders, images)):
        return names
    for doubt in folders.doubts:
        reasons.append(f"As class folders: {doubt}. To read them so anyway, set {AS_FOLDERS}.")
    if names.is_plausible:
        as_names = setting("layout", file_names.LAYOUT)
        reasons.append(f"The files' names give {some(names.classes())}. For those, set {as_names}.")
    if is_asked_for and not reasons:
        reasons.append("No file in the source names its images.")
    if reasons:
        raise undecided(reasons)
    return folders  # with too few classes, as the audit will say


def _are_nested(folders: Listing, images: Images) -> bool:
    """Whether the folders may well be classes, at one level or another."""
    classes = set(folders.classes())
    return len(classes) > 1 and any(not classes.isdisjoint(own[:-1]) for own in images.by_folder)
