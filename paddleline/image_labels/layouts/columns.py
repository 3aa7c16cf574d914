"""Which columns of a table of images hold the labels, the splits and the groups."""

import re

from paddleline.image_labels.images import Images
from paddleline.image_labels.params import ReadingParams
from paddleline.image_labels.tables.table import group_column
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.columns import (
    FALSE,
    FEW_ROWS,
    Columns,
    are_flags,
    is_categorical,
    is_numeric,
    label_candidates,
    labels_by_heading,
    single_label_column,
    split_column,
)
from paddleline.labels.tables.table import Table

_BOX_HEADING = re.compile("^(bbox.*|box(es)?|[xy](min|max|center)|encodedpixels|rle|polygon)$")


def find_columns(table: Table, images: Images, params: ReadingParams) -> Columns:
    """Use the columns that `params` names. Infer the rest from headings, or else from content."""
    split = split_column(table, params)
    labels = candidate_columns(table, params)
    if not params.label_column:
        _refuse_other_labels(table)
        labels = [own for own in labels if not _counts_frames(table, own, images)] or labels
        after = [column for column in labels if column > table.sample]
        if not table.header and len(after) == 2 and split is not None and after[0] < split:
            return Columns(after[:1], split, after[1])  # path, label, split, group
        labels = (labels_by_heading if table.header else _labels_by_content)(table, labels)
    return Columns(labels, split, group_column(table, params, [split], labels))


def candidate_columns(table: Table, params: ReadingParams) -> list[int]:
    if params.label_column:
        return table.columns(params.label_column)
    is_set = params.group_column and params.group_column != "none"
    group = (
        table.column(str(params.group_column)) if is_set else table.with_key(["group", "groupid"])
    )
    return label_candidates(table, [split_column(table, params), group])


def _counts_frames(table: Table, column: int, images: Images) -> bool:
    """As in PaddleVideo's and MMAction's lists: `folder frames label`."""
    rows = table.rows[:50]
    counts = (images.frames_in(row.cell(table.sample)) for row in rows)
    agree = (
        n and row.cell(column) in map(str, range(n - 2, n + 2))
        for row, n in zip(rows, counts, strict=True)
    )
    return sum(map(bool, agree)) > 0.8 * len(rows)


def _labels_by_content(table: Table, candidates: list[int]) -> list[int]:
    """Recognise the known forms of a list without a header."""
    if len(candidates) == 1 or (len(candidates) > 2 and are_flags(table, candidates)):
        return candidates
    if candidates == [0, 1, 2] and table.sample == 3:  # LogoDataset: id, class, superclass, path
        return [1]
    after = [column for column in candidates if column > table.sample]
    if after:
        return _labels_after_path(table, after) or single_label_column(table, candidates)
    categorical = [column for column in candidates if is_categorical(table.values[column])]
    return single_label_column(table, categorical or candidates)


def _labels_after_path(table: Table, columns: list[int]) -> list[int] | None:
    """Choose among the columns to the right of the image path. Return None if it is unclear."""
    first = table.values[columns[0]]
    last = table.values[columns[-1]]
    text_columns = [column for column in columns if not is_numeric(table, column)]
    is_ragged = last.total() < first.total()
    if is_ragged:  # rows differ in length, so each may list several labels
        share_values = any(table.values[column].keys() & first for column in columns[1:])
        if share_values or not text_columns:
            return columns
    elif len(text_columns) == 1:
        return text_columns
    # PaddleClas's lists for retrieval end in an id for each image.
    ends_in_ids = len(columns) == 2 and len(last) == len(table.rows) >= FEW_ROWS / 2
    return columns[:1] if len(columns) == 1 or ends_in_ids else None


def _refuse_other_labels(table: Table) -> None:
    """Boxes, and Open Images' rows for the labels that an image does not have."""
    filled = table.filled()
    has_box_heading = any(_BOX_HEADING.match(table.key(column)) for column in filled)
    coordinates = [own for own in filled if is_numeric(table, own) and not are_flags(table, [own])]
    images_repeat = len(table.values[table.sample]) < 0.9 * len(table.rows)
    if has_box_heading or (len(coordinates) >= 4 and images_repeat):
        raise Unclear(
            f"{table.name} holds boxes or outlines, not a class for each image. For a detector, "
            "give it headings such as file, xmin, ymin, xmax, ymax and class. To classify whole "
            f"images all the same, name the labels' column with {setting('label_column')}."
        )
    column = table.with_key(["confidence"], filled)
    if column is not None and not FALSE.isdisjoint(table.values[column]):
        raise Unclear(
            f"{table.name}: a row with a {table.heading(column)} of 0 may mean that the image "
            f"lacks its label. Remove those rows, or keep them with {setting('label_column')}."
        )
