"""Finds copies of a picture that were resized or recompressed, in O(n log n).

Each image is reduced to a small thumbnail. Random projections of it give bits that copies mostly
share. Sorting by different selections of those bits brings copies next to each other, and only
such neighbours are compared in full.

Thumbnails cannot tell a copy from a fixed camera's next photo, in which something small has moved.
So images that look alike are compared again, place by place, in more detail.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from paddleline.vision.images.decode import Pixels

_GREY_SIDE = 16
_COLOUR_SIDE = 4
_GREY = _GREY_SIDE**2
THUMBNAIL_BYTES = _GREY + 3 * _COLOUR_SIDE**2

MAX_DIFFERENCE = 0.07  # RMS difference of two thumbnails, as a share of their contrast
MAX_COLOUR_DIFFERENCE = 5  # RMS, in 8-bit levels
_BITS = 256
_MAX_DIFFERING_BITS = 20
_ROUNDS = 16
_NEIGHBOURS = 3
_CHUNK = 20_000

DETAIL_SIDE = 80
MAX_LOCAL_DIFFERENCE = 16  # in 8-bit levels, at any one place of two copies
_AT_EDGES = 0.35  # and this share of the contrast that both have there, which resampling shifts
_PIXELS_PER_PLACE = 4  # along a side, which evens out compression and resampling
_DIMENSIONS = 32
_SLACK = 1  # a neighbour may be twice as far as the nearest, which keeps the search quick
_NEAREST = 8

Rows = NDArray[np.intp]


def thumbnail(image: Pixels) -> bytes:
    small = cv2.resize(image, (_GREY_SIDE, _GREY_SIDE), interpolation=cv2.INTER_AREA)
    colour = cv2.resize(small, (_COLOUR_SIDE, _COLOUR_SIDE), interpolation=cv2.INTER_AREA)
    return bytes(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).tobytes() + colour.tobytes())


def find_lookalikes(thumbnails: NDArray[np.uint8]) -> Rows:
    """A number for each thumbnail, shared by those that seem to show the same picture."""
    count = len(thumbnails)
    if count < 2:
        return np.arange(count)
    random = np.random.default_rng(0)
    codes = _hash_codes(thumbnails, random)
    candidates = _candidate_pairs(codes, random)
    # A fixed camera's photos all have much the same bits, which sorting cannot tell apart.
    alike = np.unique(np.divmod(candidates, count))
    nearest = alike[nearest_pairs(map(_centred, _chunks(thumbnails[alike])), _NEIGHBOURS)]
    candidates = np.union1d(candidates, nearest[:, 0] * count + nearest[:, 1])
    same = [
        pairs[_match(thumbnails[pairs // count], thumbnails[pairs % count])]
        for pairs in _chunks(candidates)
    ]
    return clusters_of(np.column_stack(np.divmod(np.concatenate(same), count)), count)


def detail(image: Pixels) -> Pixels:
    small: Pixels = cv2.resize(image, (DETAIL_SIDE, DETAIL_SIDE), interpolation=cv2.INTER_AREA)
    return small


def find_copies(details: Sequence[Pixels], short_sides: Sequence[int]) -> Rows:
    """Among lookalikes: a number for each, shared by those that differ nowhere."""
    usual = np.median(details[:: len(details) // 25 + 1], axis=0).astype(np.float32)
    changes = ((own - usual).reshape(1, -1) for own in details)
    slight = MAX_LOCAL_DIFFERENCE / 2
    pairs = nearest_pairs((own - own.clip(-slight, slight) for own in changes), _NEAREST).tolist()
    same = [
        (a, b)
        for a, b in pairs
        if _differ_nowhere(details[a], details[b], min(short_sides[a], short_sides[b]))
    ]
    return clusters_of(same, len(details))


def _differ_nowhere(a: Pixels, b: Pixels, short_side: int) -> bool:
    side = int(np.clip(short_side // _PIXELS_PER_PLACE, 4, DETAIL_SIDE))
    small = (cv2.resize(own, (side, side), interpolation=cv2.INTER_AREA) for own in (a, b))
    pair = [cv2.cvtColor(own, cv2.COLOR_RGB2YCrCb) for own in small]
    edges = np.minimum(*(cv2.morphologyEx(own, cv2.MORPH_GRADIENT, None) for own in pair))
    return bool((cv2.absdiff(*pair) <= MAX_LOCAL_DIFFERENCE + _AT_EDGES * edges).all())


def nearest_pairs(batches: Iterable[np.ndarray], neighbours: int) -> Rows:
    """Each row of the batches with its nearest others, the closest pairs first."""
    # A tree is slow in many dimensions, and distances survive a random projection.
    points = np.concatenate([batch @ _directions(batch.shape[1]) for batch in batches])
    if len(points) < 2:
        return np.empty((0, 2), np.intp)
    distances, nearest = KDTree(points).query(points, min(neighbours + 1, len(points)), eps=_SLACK)
    rows, ranks = np.unravel_index(distances.argsort(None, kind="stable"), distances.shape)
    pairs = np.sort(np.column_stack([rows, nearest[rows, ranks]]), axis=1)
    _, firsts = np.unique(pairs, axis=0, return_index=True)
    distinct: Rows = pairs[np.sort(firsts)]
    return distinct[distinct[:, 0] != distinct[:, 1]]


@cache
def _directions(width: int) -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal((width, _DIMENSIONS), np.float32)


def clusters_of(pairs: ArrayLike, count: int) -> Rows:
    """A number for each of `count` rows, shared by those that a chain of these pairs links."""
    edges = np.array(pairs, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(edges.shape[1], bool), tuple(edges)), shape=(count, count))
    clusters: Rows = connected_components(graph, directed=False)[1]
    return clusters


def _hash_codes(thumbnails: NDArray[np.uint8], random: np.random.Generator) -> NDArray[np.uint8]:
    """Locality-sensitive hashes: the signs of random projections, packed into bytes."""
    directions = random.standard_normal((_GREY, _BITS), np.float32)
    signs = (_centred(chunk) @ directions > 0 for chunk in _chunks(thumbnails))
    return np.concatenate([np.packbits(bits, axis=1) for bits in signs])


def _candidate_pairs(codes: NDArray[np.uint8], random: np.random.Generator) -> Rows:
    """The pairs of rows whose codes are close, each encoded as `lower * count + higher`."""
    count = len(codes)
    words = codes.view(np.uint64)
    candidates = np.empty(0, np.intp)
    for _ in range(_ROUNDS):
        key_bytes = random.permutation(_BITS // 8)[:8]
        key = np.ascontiguousarray(codes[:, key_bytes]).view(">u8")
        order = np.argsort(key[:, 0], kind="stable")
        ordered = words[order]
        for gap in range(1, _NEIGHBOURS + 1):
            close = np.bitwise_count(ordered[gap:] ^ ordered[:-gap]).sum(1) <= _MAX_DIFFERING_BITS
            a, b = order[:-gap][close], order[gap:][close]
            candidates = np.append(candidates, np.minimum(a, b) * count + np.maximum(a, b))
        candidates = np.unique(candidates)
    return candidates


def _chunks(array: np.ndarray) -> list[np.ndarray]:
    return np.array_split(array, len(array) // _CHUNK + 1)


def _centred(thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
    grey = thumbnails[:, :_GREY].astype(np.float32)
    centred: NDArray[np.float32] = grey - grey.mean(1, keepdims=True)
    return centred


def _rms(values: NDArray[np.float32]) -> NDArray[np.float32]:
    rms: NDArray[np.float32] = np.sqrt(np.square(values).mean(1))
    return rms


def _match(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> NDArray[np.bool_]:
    difference = a.astype(np.float32) - b
    contrast = np.minimum(_rms(_centred(a)), _rms(_centred(b)))
    same_shapes = _rms(difference[:, :_GREY]) < MAX_DIFFERENCE * contrast
    return same_shapes & (_rms(difference[:, _GREY:]) < MAX_COLOUR_DIFFERENCE)
