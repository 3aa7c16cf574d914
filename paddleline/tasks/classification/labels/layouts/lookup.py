"""Finds the file that each row of a table names."""

import os
import posixpath
from collections import Counter

from paddleline.labels.listing import Unclear
from paddleline.sources.filenames import Split, split_named, stem_of
from paddleline.sources.source import Source
from paddleline.tasks.classification.labels.layouts.folder_names import (
    is_plain_folder,
    split_of_folder,
)
from paddleline.vision.images.files import has_image_suffix
from paddleline.vision.labels.images import Images, folded, plain_path
from paddleline.vision.labels.tables.grid import Row
from paddleline.vision.labels.tables.table import Table

_SAMPLE_ROWS = 200


def find_files(
    table: Table, bases: list[str], split: Split | None, images: Images
) -> list[str | None]:
    """By path, from one of the folders `bases`. If that finds too few, by name."""
    written = [row.cell(table.image).replace("\\", "/") for row in table.rows]

    def by_path(base: str, paths: list[str]) -> list[str | None]:
        return [images.source.find(_name_in(images.source, base, path)) for path in paths]

    sample = written[:: max(1, len(written) // _SAMPLE_ROWS)]
    for base in bases:
        if _count(by_path(base, sample)) > len(sample) / 2:
            found = by_path(base, written)
            if all(found):
                return found
            # A few namesakes in another folder are other images.
            return [
                own or _by_name_in_its_folder(p, base, images)
                for own, p in zip(found, written, strict=True)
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
    suffix = posixpath.splitext(written)[1].lower() if has_image_suffix(written) else ""
    return same[0] if len(same) == 1 and same[0].lower().endswith(suffix) else None


def _by_name(table: Table, base: str, split: Split | None, images: Images) -> list[str | None]:
    """For ids, URLs, another machine's paths, and images that lie in several folders."""
    paths = [plain_path(row.cell(table.image)) for row in table.rows]
    parents = [folded(posixpath.basename(posixpath.dirname(path))) for path in paths]
    # Folders that a table names are either ours, and must match, or tell nothing.
    ours = {folded(name) for folder in images.by_folder for name in folder[-1:]}
    parents_count = not ours.isdisjoint(parents)
    found: list[str | None] = []
    chosen, passed_over = set(), set()
    for row, path, parent in zip(table.rows, paths, parents, strict=True):
        namesakes = images.with_stem_of(path)
        if parent and parents_count:
            files = namesakes.get(parent, [])
        else:
            hinted = (namesakes.get(folded(cell), []) for cell in row.cells)
            files = max(hinted, key=len, default=[]) or [
                f for own in namesakes.values() for f in own
            ]
        best = _likeliest(files, table, row, base, split) if files[1:] else next(iter(files), None)
        if best and files[1:]:
            chosen.add(posixpath.dirname(best))
            passed_over |= {posixpath.dirname(file) for file in files}
        found.append(best)

    names_for = Counter(file for file, _ in set(zip(found, paths, strict=True)))
    elsewhere = passed_over - chosen
    return [
        file if file and names_for[file] == 1 and posixpath.dirname(file) not in elsewhere else None
        for file in found
    ]


def _likeliest(files: list[str], table: Table, row: Row, base: str, split: Split | None) -> str:
    written = plain_path(row.cell(table.image))
    parts = folded(written).split("/")
    own_split = next(filter(None, map(split_named, row.cells)), split)

    def fit(file: str) -> tuple[int, ...]:
        *folders, name = folded(file).split("/")
        splits = {split_of_folder(folder) for folder in folders}
        return (
            sum(map(str.__eq__, reversed(folders), parts[-2::-1])),
            file.startswith(f"{base}/"),
            own_split is not None and own_split in splits,
            parts[-1] in (name, stem_of(name)),
            "train" in splits,
            any(map(is_plain_folder, folders[-1:])),
        )

    first, second = sorted(files, key=fit, reverse=True)[:2]
    if fit(first) == fit(second):
        raise Unclear(
            f"{table.name}:{row.line}: {written} could be {first} or {second}. Give the label file "
            "as the path (prepare.labels), and the images' folder with --root (prepare.source)."
        )
    return first
