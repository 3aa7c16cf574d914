"""How a table relates to the class folders beside it."""

from collections.abc import Hashable, Iterable

from paddleline.data.names import unpadded
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts.label_files import LabelFiles
from paddleline.image_labels.layouts.listed import files_of
from paddleline.labels.listing import Listing, Unclear
from paddleline.labels.tables.columns import is_categorical
from paddleline.labels.tables.table import Table


def repeats_folders(table: Table, folders: Listing, files: LabelFiles, images: Images) -> bool:
    """Whether some column of the table maps one to one to the class folders."""
    folder_labels = {entry.file: entry.labels for entry in folders.entries}
    try:
        found = files_of(table, files, images)
    except Unclear:
        return False
    row_files = zip(table.rows, found, strict=True)
    rows = [(row, folder_labels.get(file)) for row, file in row_files if file]
    if not rows or not all(labels for _, labels in rows):
        return False
    class_count = len(folders.classes())
    for column, values in enumerate(table.values):
        if (
            column == table.sample
            or table.key(column) == "split"
            or not 0 < len(values) <= class_count
        ):
            continue
        pairs = ((labels, row.cell(column)) for row, labels in rows)
        if is_categorical(values) and is_one_to_one(pairs):
            return True
    return False


def is_one_to_one(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    distinct = set(pairs)
    return len(distinct) == len({a for a, _ in distinct}) == len({b for _, b in distinct})


def add_to_folders(folders: Listing, reading: Listing) -> bool:
    """Add a table's entries to `folders` if it uses the same classes. Return whether it did.

    A table may label the images that are in no class folder, such as a flat test split.
    """
    known = {unpadded(name.casefold()): name for name in folders.classes()}
    folder_names = {name: known.get(unpadded(name.casefold())) for name in reading.classes()}
    if reading.multi_label or not all(folder_names.values()):
        return False
    for entry in reading.entries:
        entry.labels = tuple(folder_names[name] or name for name in entry.labels)
    folders.entries += reading.entries
    folders.unusable += reading.unusable
    folders.remarks += reading.remarks
    folders.label_files += reading.label_files
    folders.facts += [fact.replace("Layout:", "For the other files:") for fact in reading.facts]
    return True
