"""Finds the file that each row of a table names."""

import os
import posixpath
from collections import Counter

from paddleline.image_labels.images import Images, folded, plain_path
from paddleline.image_labels.layouts.folder_names import (
    is_plain_folder,
    split_of_folder,
)
from paddleline.labels.listing import Unclear
from paddleline.labels.tables.rows import Row
from paddleline.labels.tables.table import Table
from paddleline.sources.filenames import Split, split_named, stem_of
from paddleline.sources.source import Source

_SAMPLE_ROWS = 200


def find_files(
    table: Table, bases: list[str], split: Split | None, images: Images
) -> list[str | None]:
    """Resolve each row by its path from one of `bases`, or by file name if that finds too few."""
    written = [row.cell(table.sample).replace("\\", "/") for row in table.rows]

    def by_path(base: str, paths: list[str]) -> list[str | None]:
        return [images.source.find(_name_in(images.source, base, path)) for path in paths]

    sample = written[:: max(1, len(written) // _SAMPLE_ROWS)]
    for base in bases:
        if _count(by_path(base, sample)) > len(sample) / 2:
            found = by_path(base, written)
            if all(found):
                return found
            # Most paths are right, so a file of the same name elsewhere is another image.
            return [
                file or _by_name_in_its_folder(path, base, images)
                for file, path in zip(found, written, strict=True)
            ]
    return max(by_path(bases[0], written), _by_name(table, bases[0], split, images), key=_count)


def _count(found: list[str | None]) -> int:
    return sum(map(bool, found))


def _name_in(source: Source, base: str, written: str) -> str:
    if posixpath.isabs(written) and "\0" not in written:
        return os.path.relpath(written, source.path)
    return posixpath.normpath(posixpath.join(base, written))


def _by_name_in_its_folder(written: str, base: str, images: Images) -> str | None:
    folder = posixpath.dirname(_name_in(images.source, base, written))
    namesakes = images.with_stem_of(written).get(folded(posixpath.basename(folder)), [])
    same = [file for file in namesakes if posixpath.dirname(file) == folder]
    suffix = posixpath.splitext(written)[1].lower() if images.has_suffix(written) else ""
    return same[0] if len(same) == 1 and same[0].lower().endswith(suffix) else None


def _by_name(table: Table, base: str, split: Split | None, images: Images) -> list[str | None]:
    """Resolve rows that hold ids, URLs or another machine's paths, by the file name alone."""
    paths = [plain_path(row.cell(table.sample)) for row in table.rows]
    parents = [folded(posixpath.basename(posixpath.dirname(path))) for path in paths]
    # If any folder in the table is one of the source's, all must match. Otherwise none is used.
    source_folders = {folded(folder[-1]) for folder in images.by_folder if folder}
    match_parents = not source_folders.isdisjoint(parents)

    found: list[str | None] = []
    chosen_folders = set()
    candidate_folders: set[str] = set()
    for row, path, parent in zip(table.rows, paths, parents, strict=True):
        by_folder = images.with_stem_of(path)
        if parent and match_parents:
            candidates = by_folder.get(parent, [])
        else:
            candidates = _candidates_for(row, by_folder)
        if len(candidates) > 1:
            best = _likeliest(candidates, table, row, base, split)
            chosen_folders.add(posixpath.dirname(best))
            candidate_folders.update(map(posixpath.dirname, candidates))
            found.append(best)
        else:
            found.append(candidates[0] if candidates else None)
    return _without_doubtful(found, paths, candidate_folders - chosen_folders)


def _candidates_for(row: Row, by_folder: dict[str, list[str]]) -> list[str]:
    """The files in a folder that one of the row's cells names, such as its class, or else all."""
    in_named_folders = (by_folder.get(folded(cell), []) for cell in row.cells)
    best = max(in_named_folders, key=len, default=[])
    return best or [file for files in by_folder.values() for file in files]


def _without_doubtful(
    found: list[str | None], paths: list[str], rejected_folders: set[str]
) -> list[str | None]:
    """Drop files that several different paths resolve to, and those in folders that always lost."""
    path_counts = Counter(file for file, _ in set(zip(found, paths, strict=True)))

    def is_certain(file: str) -> bool:
        return path_counts[file] == 1 and posixpath.dirname(file) not in rejected_folders

    return [file if file and is_certain(file) else None for file in found]


def _likeliest(files: list[str], table: Table, row: Row, base: str, split: Split | None) -> str:
    """Choose among several files with the row's file name. Raise on a tie."""
    written = plain_path(row.cell(table.sample))
    parts = folded(written).split("/")
    row_split = next(filter(None, map(split_named, row.cells)), split)

    def score(file: str) -> tuple[int, ...]:
        *folders, name = folded(file).split("/")
        splits = {split_of_folder(folder) for folder in folders}
        matching_folders = sum(map(str.__eq__, reversed(folders), reversed(parts[:-1])))
        return (  # in order of importance
            matching_folders,
            file.startswith(f"{base}/"),
            row_split is not None and row_split in splits,
            parts[-1] in (name, stem_of(name)),
            "train" in splits,
            any(map(is_plain_folder, folders[-1:])),
        )

    first, second = sorted(files, key=score, reverse=True)[:2]
    if score(first) == score(second):
        raise Unclear(
            f"{table.name}:{row.line}: {written} could be {first} or {second}. Give the label file "
            "as the path (prepare.labels), and the files' folder with --root (prepare.source)."
        )
    return first
