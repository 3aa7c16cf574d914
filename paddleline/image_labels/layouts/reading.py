"""From the paths that a user gives to a source of images and the reading of its labels."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from paddleline.config.section import given
from paddleline.errors import BadInput, UserError
from paddleline.image_labels.audit import ImageLabels
from paddleline.image_labels.images import Images, open_source
from paddleline.image_labels.layouts.choose import choose_reading
from paddleline.image_labels.layouts.label_files import (
    label_files_at,
    label_files_in,
    label_files_named,
    named_file,
)
from paddleline.image_labels.layouts.leftovers import leftovers
from paddleline.image_labels.layouts.split_lists import add_listed_splits
from paddleline.image_labels.masks import named_masks
from paddleline.image_labels.params import ClassParams, ReadingParams
from paddleline.image_labels.tables.table import image_table
from paddleline.labels.class_names import name_labels, note_class_file, read_class_names
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Listing
from paddleline.sources import source as sources
from paddleline.sources.filenames import Split
from paddleline.sources.gathered import gathered
from paddleline.sources.source import Folder, Source
from paddleline.vision.images.decode import decode
from paddleline.vision.images.files import IMAGE_FILES

_FEW_FILES = 5  # a logo or a plot may lie beside texts


class ClassLabels(ImageLabels):
    """For the labels of whole images, or of clips that are laid out as images are."""

    params_class = ClassParams
    samples = IMAGE_FILES

    def listed(self, params: ClassParams) -> Listing:
        source = sources.open_source(
            params.source, params.name_encoding or params.encoding, self.samples
        )
        listing = read_listing(gathered(source), given(params.labels), params.lists, params)
        if params.classes:
            listing.declare_classes(params.classes)
        return listing

    def resembles(self, source: Path, labels: Path | None) -> bool:
        return has_samples(sources.open_source(source, samples=self.samples), labels)


def has_samples(source: Source, labels: Path | None) -> bool:
    """Whether it has files of its kind, or a label file that names some."""
    images = Images(source)
    if labels and labels.is_file():
        try:
            return bool(
                image_table(LabelFile(Folder(labels.parent), labels.name), images, ReadingParams())
            )
        except UserError:
            return bool(images.files)
    count = sum(map(images.has_suffix, images.files))
    if not count and images.files:  # images load whatever their suffix
        with suppress(BadInput, OSError):
            return bool(decode(source.read(images.files[len(images.files) // 2])).size)
    return count > _FEW_FILES or count >= sum(not n.endswith("/") for n in source.names) / 2 > 0


def read_listing(
    source: Source,
    labels_path: Path | None,
    lists: Mapping[Split, str] | None,
    params: ReadingParams,
) -> Listing:
    """`lists` names each split's label file, in the labels' folder or else in the source."""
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
    class_file = LabelFile(source, file, params.encoding)
    names = read_class_names(class_file, listing.classes())
    note_class_file(listing, class_file)
    name_labels(listing.entries, names)
    listing.declared_classes = list(names.values())
