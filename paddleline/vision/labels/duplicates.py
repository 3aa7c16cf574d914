"""Finds copies of a picture that were resized or recompressed, in O(n log n).

Each image is reduced to a small thumbnail. Random projections of it give bits that copies mostly
share. Sorting by different selections of those bits brings copies next to each other, and only
such neighbours are compared in full.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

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

Rows = NDArray[np.intp]


def thumbnail(image: Pixels) -> bytes:
    small = cv2.resize(image, (_GREY_SIDE, _GREY_SIDE), interpolation=cv2.INTER_AREA)
    colour = cv2.resize(small, (_COLOUR_SIDE, _COLOUR_SIDE), interpolation=cv2.INTER_AREA)
    return bytes(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).tobytes() + colour.tobytes())


def find_copies(thumbnails: NDArray[np.uint8]) -> Rows:
    """A number for each thumbnail, shared by those that show the same picture."""
    count = len(thumbnails)
    if count < 2:
        return np.arange(count)
    random = np.random.default_rng(0)
    codes = _hash_codes(thumbnails, random)
    candidates = _candidate_pairs(codes, random)
    same = [
        pairs[_match(thumbnails[pairs // count], thumbnails[pairs % count])]
        for pairs in _chunks(candidates)
    ]
    edges = np.divmod(np.concatenate(same), count)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(count, count))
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
