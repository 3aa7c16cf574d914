"""Decodes every listed clip, to learn whether it is usable and which others share its scene."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from paddleline.errors import BadInput
from paddleline.image_labels.duplicates import THUMBNAIL_BYTES, find_lookalikes, thumbnail
from paddleline.image_labels.inspection import open_each
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.tasks.video.labels.scenes import Look, look_of, lookalike_numbers, scene_numbers
from paddleline.vision.clips.reading import opened_clip
from paddleline.vision.images.depth import Bounds

MOST_FRAMES = 120  # of a clip that are compared: all of a short one's, and both ends of a long one
LEAST_SHARED = 2  # different frames
SCENE_FRAMES = 5


class _Finding(NamedTuple):
    thumbnails: np.ndarray
    pixels: int
    is_truncated: bool
    look: Look
    extent: Bounds | None


def inspect_clips(listing: Listing) -> list[Inspected]:
    """The usable ones. The listing gets the problems of the others."""
    opened, good = open_each(listing, _inspect)
    footage = dict(
        zip(good, _footage_numbers([own.thumbnails for own in good.values()]), strict=True)
    )
    places = {number: place for place, number in enumerate(footage.values())}
    linked = [(place, places[number]) for place, number in enumerate(footage.values())]
    looks = [own.look for own in good.values()]
    numbers = scene_numbers(looks, linked)
    scenes = dict(zip(good, numbers.tolist(), strict=True))
    lookalikes = dict(zip(good, lookalike_numbers(looks, numbers), strict=True))
    usable = []
    for entry, digest in opened:
        finding = good[digest]
        if finding.is_truncated:
            cause = "it ends early; the frames before that are used"
            listing.remarks.append(Problem.of(entry, "truncated", cause))
        clip = Inspected(entry, digest, finding.pixels, footage[digest], extent=finding.extent)
        clip.lookalike = lookalikes[digest]
        clip.scene = scenes[digest]
        usable.append(clip)
    return usable


def _inspect(data: bytes) -> _Finding | str:
    try:
        with opened_clip(data) as clip:
            height, width, _ = clip.first_frame().shape
            spread = np.linspace(0, clip.count - 1, SCENE_FRAMES).round()
            thumbnails, scene = [], []
            for number, frame in enumerate(clip.frames()):
                if number in spread or min(number, clip.count - 1 - number) < MOST_FRAMES / 2:
                    pixels = frame.pixels()
                    thumbnails.append(thumbnail(pixels))
                    scene += [pixels] * (number in spread)
            rows = np.frombuffer(b"".join(thumbnails), np.uint8).reshape(-1, THUMBNAIL_BYTES)
            size = height * width * clip.count
            return _Finding(rows, size, clip.is_truncated, look_of(scene), clip.extent())
    except BadInput as error:
        return str(error)


def _footage_numbers(thumbnails: list[np.ndarray]) -> list[int]:
    """A number for each clip, shared by those with several frames in common.

    Frames that all look alike count as one, so a fixed camera does not join its clips.
    """
    if not thumbnails:
        return []
    clips = np.arange(len(thumbnails)).repeat(list(map(len, thumbnails)))
    pictures = find_lookalikes(np.concatenate(thumbnails))
    sightings = np.unique(np.stack([pictures, clips], axis=1), axis=0).tolist()
    shared = Counter((a[1], b[1]) for a, b in pairwise(sightings) if a[0] == b[0])
    linked = DisjointSet(range(len(thumbnails)))
    for pair, count in shared.items():
        if count >= LEAST_SHARED:
            linked.merge(*pair)
    return [int(linked[clip]) for clip in range(len(thumbnails))]
