"""Weighs the readings of a source, and returns the one that is clearly right.

Whatever a reading leaves unexplained counts against it. It is refused where another reading could
be meant, and is otherwise reported.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress

from paddleline.config.reading import ReadingParams, setting
from paddleline.data.filenames import Split
from paddleline.data.images import Images
from paddleline.data.layouts import class_folders, file_names, listed
from paddleline.data.layouts.boxes import match_classes, shapes_beside
from paddleline.data.layouts.class_folders import read_class_folders
from paddleline.data.layouts.file_names import read_file_names
from paddleline.data.layouts.label_files import (
    LabelFiles,
    conventional,
    families,
    is_named_like_labels,
)
from paddleline.data.layouts.listed import files_of, listed_splits, read_tables
from paddleline.data.layouts.masks import unnamed_masks
from paddleline.data.listing import Listing, Unclear, unpadded
from paddleline.data.tables.columns import (
    has_label_heading,
    is_categorical,
    label_candidates,
    no_labels,
)
from paddleline.data.tables.table import SUFFIXES, Table
from paddleline.data.text import some
from paddleline.errors import LineError, UserError

AS_FOLDERS = setting("layout", class_folders.LAYOUT)
_ONLY_CLASSES = "Paddleline learns classes of whole images, and cannot learn those yet."


def choose_reading(
    images: Images, masks: set[str], files: LabelFiles, params: ReadingParams
) -> Listing:
    if params.layout == file_names.LAYOUT:
        return read_file_names(images, params)
    folders = read_class_folders(images, params)
    if params.layout == class_folders.LAYOUT or params.class_level:
        return folders
    is_asked_for = files.is_given or params.layout == listed.LAYOUT or params.label_column
    tables = _label_tables(files, folders.is_plausible and not is_asked_for, params)
    usual = conventional([*tables, *files.faults])
    if fault := next((files.faults[name] for name in usual if name in files.faults), None):
        raise fault
    if not tables or not (usual or is_asked_for):
        _refuse_shapes(images, masks, files, folders)
    if not tables:
        return _without_tables(images, files, folders, params)

    names = list(tables) if files.is_given else usual
    may_be_folders = folders.is_plausible and not is_asked_for
    only_repeat = (_agrees(table, folders, files, images) for table in tables.values())
    if may_be_folders and not usual and all(only_repeat):
        return folders
    try:
        chosen = [tables[name] for name in names] or _one_family(tables, files, images, params)
        reading = read_tables(chosen, files, images, params)
    except UserError as error:
        if not may_be_folders or (usual and isinstance(error, LineError)):
            raise
        if usual and _agrees(tables[usual[0]], folders, files, images):
            return folders
        raise _either(folders, str(error)) from None
    return _between(folders, reading, chosen[0], bool(usual)) if may_be_folders else reading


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


def _one_family(
    tables: dict[str, Table], files: LabelFiles, images: Images, params: ReadingParams
) -> list[Table]:
    """All tables if they divide the images among them, or one of several that say the same."""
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


def _between(folders: Listing, reading: Listing, table: Table, is_usual: bool) -> Listing:
    """Both the folders and a table make sense."""
    filed = {entry.file: entry.labels for entry in folders.entries}
    pairs = [(filed[entry.file], entry.labels) for entry in reading.entries if entry.file in filed]
    if reading.entries and not pairs and _add_to(folders, reading):
        return folders
    if pairs and _is_one_to_one(pairs):
        return reading if is_usual else folders
    if is_usual and (has_label_heading(table) or not table.header or reading.multi_label):
        reading.facts.append(f"Not taken for classes: the folders {some(folders.classes())}")
        return reading
    raise _either(
        folders,
        f"{table.name} gives {some(reading.classes())}. "
        f"For those, set {setting('label_file', table.name)}.",
    )


def _add_to(folders: Listing, reading: Listing) -> bool:
    """A table may label the images that are in no class folder, such as a flat test split."""
    known = {unpadded(name.casefold()): name for name in folders.classes()}
    own = {name: known.get(unpadded(name.casefold())) for name in reading.classes()}
    if reading.multi_label or not all(own.values()):
        return False
    for entry in reading.entries:
        entry.labels = tuple(own[name] or name for name in entry.labels)
    folders.entries += reading.entries
    folders.unusable += reading.unusable
    folders.remarks += reading.remarks
    folders.label_files += reading.label_files
    folders.facts += [fact.replace("Layout:", "For the other images:") for fact in reading.facts]
    return True


def _agrees(table: Table, folders: Listing, files: LabelFiles, images: Images) -> bool:
    """Whether some column only repeats the folders."""
    filed = {entry.file: entry.labels for entry in folders.entries}
    try:
        found = files_of(table, files, images)
    except Unclear:
        return False
    rows = [(row, filed.get(file)) for row, file in zip(table.rows, found, strict=True) if file]
    if not rows or not all(labels for _, labels in rows):
        return False
    class_count = len(folders.classes())
    return any(
        _is_one_to_one((labels, row.cell(column)) for row, labels in rows)
        for column, values in enumerate(table.values)
        if column != table.image and 0 < len(values) <= class_count and is_categorical(values)
    )


def _is_one_to_one(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    distinct = set(pairs)
    return len(distinct) == len({a for a, _ in distinct}) == len({b for _, b in distinct})


def _either(folders: Listing, other: str) -> Unclear:
    return _undecided(
        [f"The folders give {some(folders.classes())}. For those, set {AS_FOLDERS}.", other]
    )


def _undecided(reasons: list[str]) -> Unclear:
    return Unclear("\n  ".join(["It is not clear how the images are labelled.", *reasons]))


def _refuse_shapes(images: Images, masks: set[str], files: LabelFiles, folders: Listing) -> None:
    anyway = f" To take the folders for classes, set {AS_FOLDERS}." if folders.is_plausible else ""
    beside = shapes_beside(files.sidecars, images.source)
    shapes = [*files.shapes, *beside.values()]
    if shapes and not (folders.is_plausible and match_classes(beside, folders)):
        file, form, _ = shapes[0]
        raise Unclear(
            f"The labels are boxes or outlines ({form}, as in {file}). {_ONLY_CLASSES}{anyway}"
        )
    example = min(masks) if masks and not folders.is_plausible else unnamed_masks(images)
    if example:
        raise Unclear(f"The labels are masks (as in {example}). {_ONLY_CLASSES}{anyway}")


def _without_tables(
    images: Images, files: LabelFiles, folders: Listing, params: ReadingParams
) -> Listing:
    faults = [error for name, error in files.faults.items() if is_named_like_labels(name)]
    is_asked_for = params.layout == listed.LAYOUT or params.label_column
    has_splits = all(files.split_of(name) for name in files.tables)
    if folders.is_plausible and not is_asked_for and (has_splits or not files.is_given):
        if faults:
            raise _either(folders, str(faults[0]))
        return folders
    if files.faults and not files.tables:
        raise next(iter(faults or files.faults.values()))
    reasons = list(_unread(files, params))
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
        raise _undecided(reasons)
    return folders  # with too few classes, as the audit will say


def _are_nested(folders: Listing, images: Images) -> bool:
    """Whether the folders may well be classes, at one level or another."""
    classes = set(folders.classes())
    return len(classes) > 1 and any(not classes.isdisjoint(own[:-1]) for own in images.by_folder)


def _unread(files: LabelFiles, params: ReadingParams) -> Iterator[str]:
    for name, table in files.tables.items():
        if params.label_column:
            label_candidates(table, params)  # names the columns that it does have
        if table.header:
            yield str(no_labels(table))
        elif files.is_given or not files.split_of(name):
            yield f"{name}: no line holds an image path and a label, like `cat/1.jpg 0`."
    yield from map(str, files.faults.values())
    for name in files.others:
        if name.lower().endswith(SUFFIXES):
            yield f"{name} names none of the images. Each of its rows needs an image's file name."
        else:
            yield f"{name} is in a format that is not read. Save it as CSV, xlsx or JSON."
    if files.sidecars:
        yield (
            f"Each image has a file of its own, such as {min(files.sidecars.values())}. "
            "Gather their labels into one table."
        )


def add_listed_splits(
    listing: Listing, files: LabelFiles, images: Images, params: ReadingParams
) -> None:
    """Take the splits from lists of images, where the reading has none of its own."""
    if any(entry.split for entry in listing.entries):
        return
    unused = [n for n in files.tables if files.holder.path / n not in listing.label_files]
    found: dict[tuple[str, ...], dict[str, Split]] = defaultdict(dict)
    for family in families(unused) if not files.splits else [unused]:
        with suppress(UserError):
            own = [listed_splits(files.tables[name], files, images, params) for name in family]
            found[tuple(family)] = {file: split for part in own for file, split in part.items()}
    offers = {family: splits for family, splits in found.items() if splits}
    if len({frozenset(splits.items()) for splits in offers.values()}) != 1:
        return
    names, splits = next(iter(offers.items()))
    if len({splits.get(entry.file, "train") for entry in listing.entries}) > 1:
        for entry in listing.entries:
            entry.split = splits.get(entry.file, "train")
        listing.facts.append(f"Splits: from {some(list(names))}")
        listing.label_files += [files.holder.path / name for name in names]
