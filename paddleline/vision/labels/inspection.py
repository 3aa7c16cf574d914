"""Opens every listed image once, to learn whether it is usable and which others it copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paddleline.console import progress
from paddleline.data.decode import ImageError, decode
from paddleline.data.duplicates import THUMBNAIL_BYTES, find_copies, thumbnail
from paddleline.data.listing import Entry, Problem
from paddleline.data.memo import Memo
from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.data.parallel import map_files
from paddleline.data.sources import Source


@dataclass(slots=True)
class Inspected:
    entry: Entry
    digest: bytes
    pixels: int
    picture: int  # shared by exact and near duplicates


def inspect_images(
    entries: list[Entry], source: Source, memo_dir: Path | None = None
) -> tuple[list[Inspected], list[Problem]]:
    """The usable images and the problems of the others, both in the order of `entries`."""
    memo = Memo(memo_dir / "memo") if memo_dir else None
    digests: dict[str, bytes] = {}
    unread: dict[str, tuple[str, str]] = {}  # file: kind and cause
    findings: dict[bytes, Record | str] = {}
    queued: list[bytes] = []

    def new_files() -> Iterator[bytes]:
        files = sorted(dict.fromkeys(entry.file for entry in entries), key=source.position)
        with progress("checking images", len(files)) as advance:
            for file in files:
                advance()
                try:
                    data = source.read(file)
                except OSError as error:
                    kind = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
                    unread[file] = kind, f"cannot be read ({error.strerror or error})"
                    continue
                except ImageError as error:
                    unread[file] = "unreadable", str(error)
                    continue
                digest = digests[file] = digest_of(data)
                if memo and digest in memo:
                    findings[digest] = memo[digest]
                else:
                    queued.append(digest)
                    yield data

    for index, finding in enumerate(map_files(_inspect, new_files())):
        findings[queued[index]] = finding

    # Sorted, so that the search does not depend on what was remembered.
    good = {d: finding for d in sorted(findings) if isinstance(finding := findings[d], Record)}
    if memo and memo_dir:
        _remember(good, memo, memo_dir / "thumbnails")
    thumbnails = np.empty((len(good), THUMBNAIL_BYTES), np.uint8)
    for row, record in enumerate(good.values()):
        thumbnails[row] = np.frombuffer(record.data, np.uint8)
    pictures = dict(zip(good, find_copies(thumbnails).tolist(), strict=True))

    usable, problems = [], []
    for entry in entries:
        if entry.file in unread:
            problems.append(Problem.of(entry, *unread[entry.file]))
        elif isinstance(finding := findings[digest := digests[entry.file]], str):
            problems.append(Problem.of(entry, "unreadable", finding))
        else:
            height, width = finding.shape
            usable.append(Inspected(entry, digest, height * width, pictures[digest]))
    return usable, problems


def _inspect(data: bytes) -> Record | str:
    try:
        image = decode(data)
    except ImageError as error:
        return str(error)
    return Record(thumbnail(image), image.shape[:2])


def _remember(records: dict[bytes, Record], memo: Memo, stem: Path) -> None:
    with PackWriter(stem, len(records)) as pack:
        for row, (digest, record) in enumerate(records.items()):
            pack.put(row, digest, record)
    memo.replace_with([stem])
