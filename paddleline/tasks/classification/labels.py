"""Reads a data set of labelled images, for `init`, `check` and the prepare stage."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from paddleline.errors import UserError
from paddleline.image_labels.audit import ImageAudit
from paddleline.image_labels.layouts.folder_names import split_in
from paddleline.image_labels.layouts.label_files import LIST_SUFFIXES
from paddleline.image_labels.layouts.reading import ClassLabels
from paddleline.image_labels.params import ClassParams
from paddleline.labels.params import from_flags
from paddleline.sources.filenames import stem_of
from paddleline.sources.source import open_source
from paddleline.tasks.classification import MULTI_LABEL, SINGLE_LABEL
from paddleline.vision.images.files import IMAGE_FILES, has_image_suffix


@dataclass
class ClassAudit(ImageAudit):
    task: ClassVar[str] = SINGLE_LABEL
    multi_label_task: ClassVar[str] = MULTI_LABEL


class ImageClassLabels(ClassLabels):
    audit_class = ClassAudit

    def can_read(self, settings: Mapping[str, Any]) -> bool:
        """Not from folders that look like ids, or that leave a split's list unexplained."""
        with suppress(UserError):
            params = from_flags(ClassParams, dict(settings))
            if not any(
                map(has_image_suffix, open_source(params.source, samples=IMAGE_FILES).names)
            ):
                return False
            listing = self.listed(params)
            are_ids = all(re.search(r"\d{3}\D+\d{3}", name) for name in listing.classes())
            is_doubtful = are_ids or any(map(_is_named_as_split, listing.source.names))
            if listing.label_files or not is_doubtful:
                has_images = any(has_image_suffix(entry.file) for entry in listing.entries)
                return has_images and 1 < len(listing.classes()) < len(listing.entries)
        return False


def _is_named_as_split(name: str) -> bool:
    return name.lower().endswith(LIST_SUFFIXES) and split_in(stem_of(name)) is not None


PART = ImageClassLabels()
