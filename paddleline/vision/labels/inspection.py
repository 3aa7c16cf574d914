"""Opens every listed image once, to learn whether it is usable and which others it copies."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddleline.console import progress
from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.sources.memo import Memo
from paddleline.sources.parallel import map_files
from paddleline.sources.source import Source
from paddleline.vision.images.decode import ImageError, Pixels, decode, deep_extent
from paddleline.vision.images.depth import Bounds, ValueRange, range_of
from paddleline.vision.images.stored_form import DECODER_VERSIONS
from paddleline.vision.labels.duplicates import (
    THUMBNAIL_BYTES,
    detail,
    find_copies,
    find_lookalikes,
    thumbnail,
)


class _Unread(NamedTuple):
    kind: str
    cause: str


def inspect_images(listing: Listing, memo_dir: Path | None = None) -> list[Inspected]:
    """The usable ones, in their order. The others join the listing's `unusable`."""
    entries, source = listing.entries, listing.source
    memo = Memo(memo_dir / "memo", DECODER_VERSIONS) if memo_dir else None
    files = sorted(dict.fromkeys(entry.file for entry in entries), key=source.position)
    digests, findings = _open_each(files, source, memo)

    thumbnails = {}
    for digest in sorted(findings):  # so that the search does not depend on what was remembered
        finding = findings[digest]
        if isinstance(finding, Record):
            thumbnails[digest] = finding
    if memo and memo_dir:
        _remember(thumbnails, memo, memo_dir / "thumbnails")
    extents = {digest: _extent_in(record) for digest, record in thumbnails.items()}
    lookalikes = _lookalike_numbers(thumbnails)
    names = {digest: file for file, digest in digests.items() if isinstance(digest, bytes)}
    deep = list(filter(None, extents.values()))
    pictures = _picture_numbers(
        lookalikes, thumbnails, names, source, range_of(deep) if deep else "auto"
    )

    usable = []
    for entry in entries:
        digest_or_fault = digests[entry.file]
        if isinstance(digest_or_fault, _Unread):
            listing.unusable.append(Problem.of(entry, *digest_or_fault))
            continue
        digest = digest_or_fault
        finding = findings[digest]
        if isinstance(finding, str):
            listing.unusable.append(Problem.of(entry, "unreadable", finding))
        else:
            shape = finding.shape
            found = pictures[digest], shape, lookalikes[digest], extents[digest]
            usable.append(Inspected(entry, digest, math.prod(shape), *found))
    return usable


def _open_each(
    files: list[str], source: Source, memo: Memo | None
) -> tuple[dict[str, bytes | _Unread], dict[bytes, Record | str]]:
    """By file, the digest of its bytes. By digest, a thumbnail or why it cannot be decoded."""
    digests: dict[str, bytes | _Unread] = {}
    findings: dict[bytes, Record | str] = {}
    queued: list[bytes] = []

    def new_files() -> Iterator[bytes]:
        with progress("checking images", len(files)) as advance:
            for file in files:
                advance()
                data = _read(source, file)
                if isinstance(data, _Unread):
                    digests[file] = data
                    continue
                digest = digest_of(data)
                digests[file] = digest
                if memo and digest in memo:
                    findings[digest] = memo[digest]
                else:
                    queued.append(digest)
                    yield data

    for index, finding in enumerate(map_files(_inspect, new_files())):
        findings[queued[index]] = finding
    return digests, findings


def _read(source: Source, file: str) -> bytes | _Unread:
    try:
        return source.read(file)
    except OSError as error:
        kind = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
        return _Unread(kind, f"cannot be read ({error.strerror or error})")
    except ImageError as error:
        return _Unread("unreadable", str(error))


def _inspect(data: bytes) -> Record | str:
    try:
        extent = deep_extent(data)
        image = decode(data, value_range=range_of([extent]) if extent else "auto")
    except ImageError as error:
        return str(error)
    return Record(thumbnail(image) + np.array(extent or (), float).tobytes(), image.shape[:2])


def _extent_in(record: Record) -> Bounds | None:
    return tuple(np.frombuffer(record.data[THUMBNAIL_BYTES:]).tolist()) or None


def _lookalike_numbers(thumbnails: dict[bytes, Record]) -> dict[bytes, int]:
    """By digest, a number that lookalikes share."""
    pixels = np.empty((len(thumbnails), THUMBNAIL_BYTES), np.uint8)
    for row, record in enumerate(thumbnails.values()):
        pixels[row] = np.frombuffer(record.data, np.uint8, THUMBNAIL_BYTES)
    return dict(zip(thumbnails, find_lookalikes(pixels).tolist(), strict=True))


def _picture_numbers(
    lookalikes: dict[bytes, int],
    thumbnails: dict[bytes, Record],
    files: dict[bytes, str],
    source: Source,
    value_range: ValueRange,
) -> dict[bytes, int]:
    """By digest, a number that exact and near duplicates share. Only lookalikes are opened."""
    members = defaultdict(list)
    for digest, number in lookalikes.items():
        members[number].append(digest)
    doubtful = [digest for digest, number in lookalikes.items() if len(members[number]) > 1]
    doubtful.sort(key=lambda digest: source.position(files[digest]))
    contents = (source.read(files[digest]) for digest in doubtful)
    details = dict(zip(doubtful, map_files(partial(_detail, value_range), contents), strict=True))
    numbers = {digest: number for number, digest in enumerate(lookalikes)}
    for own in members.values():
        if len(own) > 1:
            sides = [min(thumbnails[digest].shape) for digest in own]
            copies = find_copies([details[digest] for digest in own], sides).tolist()
            firsts: dict[int, int] = {}
            for digest, picture in zip(own, copies, strict=True):
                numbers[digest] = firsts.setdefault(picture, numbers[digest])
    return numbers


def _detail(value_range: ValueRange, data: bytes) -> Pixels:
    return detail(decode(data, value_range=value_range))


def _remember(records: dict[bytes, Record], memo: Memo, stem: Path) -> None:
    with PackWriter(stem, len(records)) as pack:
        for row, (digest, record) in enumerate(records.items()):
            pack.put(row, digest, record)
    memo.replace_with([stem])
