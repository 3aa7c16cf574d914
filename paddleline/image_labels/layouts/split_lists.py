"""Splits from lists that name images without labelling them."""

import re
from contextlib import suppress

from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.image_labels.images import Images
from paddleline.image_labels.layouts.label_files import LabelFiles, families
from paddleline.image_labels.layouts.listed import files_of
from paddleline.image_labels.params import ReadingParams
from paddleline.labels.listing import Listing
from paddleline.labels.tables.columns import split_column, split_of
from paddleline.labels.tables.table import Table
from paddleline.sources.filenames import Split

_FIRST_FOLD = re.compile(r"(?<!\d)0?1\D*$")


def add_listed_splits(
    listing: Listing, files: LabelFiles, images: Images, params: ReadingParams
) -> None:
    """Take the splits from lists of images, where the reading has none of its own."""
    if any(entry.split for entry in listing.entries):
        return
    unused = [name for name in files.tables if files.holder.path / name not in listing.label_files]
    found = _splits_by_family(unused, files, images, params)
    found = {own: found[own] for own in found if "train" in found[own].values()} or found
    # Any draw would part the clips of one video, so of several folds those take the first.
    if images.noun == "clip":
        found = {own: found[own] for own in found if _FIRST_FOLD.search(own[0])} or found
    trained = {frozenset(f for f in own if own[f] == "train") for own in found.values()}
    if len(trained) != 1:
        return
    names, splits = next(iter(found.items()))
    if len({splits.get(entry.file, "train") for entry in listing.entries}) > 1:
        for entry in listing.entries:
            entry.split = splits.get(entry.file, "train")
        listing.facts.append(f"Splits: from {some(list(names))}")
        listing.label_files += [files.holder.path / name for name in names]


def _splits_by_family(
    names: list[str], files: LabelFiles, images: Images, params: ReadingParams
) -> dict[tuple[str, ...], dict[str, Split]]:
    """Each image's split, for each family of lists that can be read and gives any."""
    groups = [names] if files.splits else families(names)
    found = {}
    for family in groups:
        with suppress(UserError):
            splits: dict[str, Split] = {}
            for name in family:
                splits |= _splits_in(files.tables[name], files, images, params)
            if splits:
                found[tuple(family)] = splits
    return found


def _splits_in(
    table: Table, files: LabelFiles, images: Images, params: ReadingParams
) -> dict[str, Split]:
    """Each image's split, from the table's name or from a column."""
    column = split_column(table, params)
    default = files.split_of(table.name)
    if column is None and default is None:
        return {}
    rows = zip(table.rows, files_of(table, files, images), strict=True)
    splits = {file: split_of(table, row, column, params) or default for row, file in rows if file}
    return {file: split for file, split in splits.items() if split}
