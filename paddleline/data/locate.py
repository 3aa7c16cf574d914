"""From the paths that a user gives to a source of images and its label files."""

import os
from collections.abc import Mapping
from pathlib import Path

from paddleline.console import warn
from paddleline.data.filenames import Split
from paddleline.data.label_files import (
    LabelFiles,
    label_files_at,
    label_files_in,
    label_files_named,
)
from paddleline.data.listing import Entry
from paddleline.data.sources import Folder, Source, is_archive, open_source
from paddleline.errors import LineError, UserError


def source_and_labels(path: Path, root: Path | None = None) -> tuple[Path, Path | None]:
    """Read one path as a source, or as a label file whose images start at `root`."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if root is None and (path.is_dir() or is_archive(path)):
        return path, None
    return root or path.parent, path


def open_dataset(
    source_path: Path, labels_path: Path | None, lists: Mapping[Split, str] | None = None
) -> tuple[Source, LabelFiles | None]:
    """`lists` names each split's label file, in the labels' folder or else in the source."""
    source = open_source(source_path)
    if lists:
        return source, label_files_named(open_source(labels_path) if labels_path else source, lists)
    return source, label_files_at(labels_path) if labels_path else label_files_in(source)


def require_tracked(
    source: Source, files: LabelFiles | None, labels: Path | None, entries: list[Entry]
) -> None:
    """Refuse inputs whose changes would go unnoticed, as they lie outside the declared paths."""
    declared = [os.path.abspath(path) for path in (source.path, labels) if path]
    for path in files.paths if files else ():
        if not any(map(Path(os.path.abspath(path)).is_relative_to, declared)):
            raise UserError(
                f"{path} belongs with {labels}, but changes to it would go unnoticed. "
                "Point prepare.labels at the folder that holds both."
            )
    if isinstance(source, Folder) and (links := source.linked_folders):
        warn(
            f"{links[0]} is a link to a folder, and DVC does not see changes inside those. "
            "After one, run `dvc repro --force prepare`."
        )
    if entry := next((entry for entry in entries if entry.file.startswith("../")), None):
        raise LineError(
            entry.listed_in,
            entry.line,
            f"{entry.file} lies outside {source.path}, so changes to it "
            "would go unnoticed. Point prepare.source at a folder that holds all the images.",
        )
