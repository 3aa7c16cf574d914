"""How a table relates to the class folders beside it."""

from collections.abc import Hashable, Iterable

from paddleline.labels.listing import Listing, Unclear, unpadded
from paddleline.tasks.classification.labels.layouts.label_files import LabelFiles
from paddleline.tasks.classification.labels.layouts.listed import files_of
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.tables.columns import is_categorical
from paddleline.vision.labels.tables.table import Table


def repeats_folders(table: Table, folders: Listing, files: LabelFiles, images: Images) -> bool:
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
        is_one_to_one((labels, row.cell(column)) for row, labels in rows)
        for column, values in enumerate(table.values)
        if column != table.image and 0 < len(values) <= class_count and is_categorical(values)
    )


def is_one_to_one(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    distinct = set(pairs)
    return len(distinct) == len({a for a, _ in distinct}) == len({b for _, b in distinct})


def add_to_folders(folders: Listing, reading: Listing) -> bool:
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
