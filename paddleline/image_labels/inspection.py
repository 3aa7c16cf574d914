"""Opens every listed image once, to learn whether it is usable and which others it copies."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from paddleline.console import progress
from paddleline.data.pack import PackWriter, Record, digest_of
from paddleline.errors import BadInput
from paddleline.image_labels.duplicates import (
    THUMBNAIL_BYTES,
    detail,
    find_copies,
    find_lookalikes,
    thumbnail,
)
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.sources.memo import Memo
from paddleline.sources.parallel import map_files
from paddleline.sources.source import Source
from paddleline.vision.images.decode import ImageError, Pixels, decode, deep_extent
from paddleline.vision.images.depth import Bounds, ValueRange, range_of
from paddleline.vision.images.packing import DECODER_VERSIONS

T = TypeVar("T")


def inspect_images(listing: Listing, memo_dir: Path | None = None) -> list[Inspected]:
    """The usable ones, in their order. The others join the listing's `unusable`."""
    source = listing.source
    memo = Memo(memo_dir / "memo", DECODER_VERSIONS) if memo_dir else None
    opened, findings = open_each(listing, _inspect, memo)
    thumbnails = dict(sorted(findings.items()))  # so that no result depends on what was remembered
    if memo and memo_dir:
        _remember(thumbnails, memo, memo_dir / "thumbnails")
    extents = {digest: _extent_in(record) for digest, record in thumbnails.items()}
    lookalikes = _lookalike_numbers(thumbnails)
    names = {digest: entry.file for entry, digest in opened}
    deep = list(filter(None, extents.values()))
    pictures = _picture_numbers(
        lookalikes, thumbnails, names, source, range_of(deep) if deep else "auto"
    )

    usable = []
    for entry, digest in opened:
        shape = thumbnails[digest].shape
        found = pictures[digest], shape, lookalikes[digest], extents[digest]
        usable.append(Inspected(entry, digest, math.prod(shape), *found))
    return usable


def open_each(
    listing: Listing, inspect: Callable[[bytes], T | str], memo: Any = None
) -> tuple[list[tuple[Entry, bytes]], dict[bytes, T]]:
    """The usable entries with their digests, and by digest what `inspect` found.

    It returns the cause for a file that it cannot use, which then joins the listing's `unusable`.
    """
    source = listing.source
    files = sorted(dict.fromkeys(entry.file for entry in listing.entries), key=source.position)
    digests: dict[str, bytes] = {}
    unread: dict[str, tuple[str, str]] = {}  # a kind of problem, and its cause
    findings: dict[bytes, T | str] = {}
    queued: list[bytes] = []

    def new_files() -> Iterator[bytes]:
        with progress(f"checking {source.samples.noun}s", len(files)) as advance:
            for file in files:
                advance()
                try:
                    data = source.read(file)
                except OSError as error:
                    kind = "missing" if isinstance(error, FileNotFoundError) else "unreadable"
                    unread[file] = kind, f"cannot be read ({error.strerror or error})"
                except BadInput as error:
                    unread[file] = "unreadable", str(error)
                else:
                    digest = digests[file] = digest_of(data)
                    if memo and digest in memo:
                        findings[digest] = memo[digest]
                    else:
                        queued.append(digest)
                        yield data

    for index, finding in enumerate(map_files(inspect, new_files())):
        findings[queued[index]] = finding
    good = {digest: own for digest, own in findings.items() if not isinstance(own, str)}
    for entry in listing.entries:
        if digests.get(entry.file) not in good:
            fault = unread.get(entry.file) or ("unreadable", str(findings[digests[entry.file]]))
            listing.unusable.append(Problem.of(entry, *fault))
    return [
        (own, digests[own.file]) for own in listing.entries if digests.get(own.file) in good
    ], good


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
