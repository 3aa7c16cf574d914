"""From the paths that a user gives to a source of images and the reading of its labels."""

from collections.abc import Mapping
from pathlib import Path

from paddleline.labels.listing import Listing
from paddleline.sources.filenames import Split
from paddleline.sources.source import Source
from paddleline.tasks.classification.labels.layouts.choose import choose_reading
from paddleline.tasks.classification.labels.layouts.class_names import name_labels, read_class_names
from paddleline.tasks.classification.labels.layouts.label_files import (
    label_files_at,
    label_files_in,
    label_files_named,
    named_file,
)
from paddleline.tasks.classification.labels.layouts.leftovers import leftovers
from paddleline.tasks.classification.labels.layouts.split_lists import add_listed_splits
from paddleline.vision.labels.images import Images
from paddleline.vision.labels.masks import named_masks
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.source import open_source


def open_dataset(
    source_path: Path,
    labels_path: Path | None,
    lists: Mapping[Split, str] | None = None,
    params: ReadingParams = ReadingParams(),  # noqa: B008 (frozen)
) -> tuple[Source, Listing]:
    """`lists` names each split's label file, in the labels' folder or else in the source."""
    source = open_source(source_path, params.name_encoding or params.encoding)
    return source, read_listing(source, labels_path, lists, params)


def read_listing(
    source: Source,
    labels_path: Path | None,
    lists: Mapping[Split, str] | None,
    params: ReadingParams,
) -> Listing:
    images = Images(source)
    masks = named_masks(images)
    if masks:
        images = Images(source, [file for file in images.files if file not in masks])
    if lists:
        holder = open_source(labels_path) if labels_path else source
        files = label_files_named(holder, lists, images, params)
    elif labels_path:
        files = label_files_at(labels_path, images, params)
    else:
        files = label_files_in(images, params)
    listing = choose_reading(images, masks, files, params)
    if params.class_names and not listing.declared_classes:
        _name_classes(
            listing, source, named_file(params.class_names, source, "class_names"), params
        )
    listing.multi_label |= bool(params.multi_label)
    add_listed_splits(listing, files, images, params)
    listing.remarks += leftovers(listing, images, masks, files)
    listing.entries.sort(key=lambda entry: entry.file)
    return listing


def _name_classes(listing: Listing, source: Source, file: str, params: ReadingParams) -> None:
    names = read_class_names(source, file, set(listing.classes()), listing, params)
    name_labels(listing.entries, names)
    listing.declared_classes = list(names.values())
