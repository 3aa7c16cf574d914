"""What the tasks with images do alike in their audits."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from paddleline.config.section import given
from paddleline.errors import BadInput, LineError, UserError
from paddleline.image_labels.inspection import inspect_images
from paddleline.labels.audit import ListedLabels, SampleAudit, examples_by_kind
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.part import Prepared
from paddleline.sources.source import Source
from paddleline.vision.images.decode import Pixels, decode
from paddleline.vision.images.depth import ValueRange, range_of
from paddleline.vision.images.pictures import thumbnail


@dataclass
class ImageAudit(SampleAudit):
    noun: ClassVar[str] = "image"

    @cached_property
    def value_range(self) -> ValueRange:
        trained = [image for image in self.usable if image.entry.split == "train"]
        extents = [image.extent for image in trained or self.usable if image.extent]
        return range_of(extents) if extents else "auto"

    def found(self) -> dict[str, Any]:
        return {} if self.value_range == "auto" else {"value_range": self.value_range}

    def summary(self) -> Iterator[str]:
        yield from super().summary()
        if isinstance(self.value_range, tuple):
            low, high = self.value_range
            yield f"Past 8 bits, {low:g} is black and {high:g} is white. See preprocess.value_range"

    def picture_of(self, data: bytes) -> Pixels:
        return decode(data, value_range=self.value_range)

    def examples(self) -> dict[str, Any]:
        """For the report."""
        return illustrated(self.problems, self.source, self.picture_of)


class ImageLabels(ListedLabels):
    def inspected(self, listing: Any, params: Any, memo_dir: Path | None) -> Any:
        return self.audit_class(listing, inspect_images(listing, memo_dir))

    def prepared(self, audit: ImageAudit, params: Any) -> Prepared:
        require_tracked(audit.listing, given(params.labels))
        return Prepared(audit.manifest(), audit.examples())


def illustrated(
    problems: list[Problem], source: Source, picture_of: Callable[[bytes], Pixels] = decode
) -> dict[str, Any]:
    """By kind: how many there are, and the first few with their pictures."""
    files: list[str] = []
    examples_by_kind(problems, files.append)  # so that an archive is read in its own order
    pictures = {}
    for file in sorted(filter(source.has, set(files)), key=source.position):
        with suppress(BadInput, OSError):  # which is the problem
            pictures[file] = thumbnail(picture_of(source.read(file)))
    return examples_by_kind(problems, pictures.get)


def require_tracked(listing: Listing, labels: Path | None) -> None:
    """Refuse inputs whose changes would go unnoticed, as they lie outside the declared paths."""
    source = listing.source
    declared = [os.path.abspath(path) for path in (source.path, labels) if path]
    for path in listing.label_files:
        if not any(map(Path(os.path.abspath(path)).is_relative_to, declared)):
            raise UserError(
                f"{path} belongs with {labels}, but changes to it would go unnoticed. "
                "Point prepare.labels at the folder that holds both."
            )
    entry = next((entry for entry in listing.entries if entry.file.startswith("../")), None)
    if entry:
        raise LineError(
            entry.listed_in,
            entry.line,
            f"{entry.file} lies outside {source.path}, so changes to it would go unnoticed. "
            f"Point prepare.source at a folder that holds all the {source.samples.noun}s.",
        )
