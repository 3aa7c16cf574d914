"""Finds the clips that show one scene, as those cut from one video do, with no frame in common.

Two clips are linked if a still camera shows the same layout in both, or if details all over a frame
of one recur in a frame of the other, as they do after a pan or a zoom. After fast motion or a cut,
only the colours are still alike. That proves nothing, but is reason enough to draw clips together.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.distance import pdist

from paddleline.image_labels.duplicates import Rows, clusters_of, nearest_pairs
from paddleline.vision.images.decode import Pixels

NEAREST = 6
LAYOUT_SIDE = 16
SAME_PLACES = 0.75  # share of two layouts' places. In the others, something may have moved.
SAME_LEVEL = 0.2  # at a place, as a share of the layout's contrast
LEAST_CONTRAST = 4  # in 8-bit levels. A blank wall is no sign of a scene.
PAN = 8  # at most, in a frame of twice LAYOUT_SIDE
KEYPOINT_SIDE = 320
LEAST_MATCHES = 20
LEAST_SPREAD = 0.1  # share of the frame that the matches span, which a logo or a clock does not
MOST_COLOUR_DISTANCE = 0.35  # between the roots of two histograms
COLOUR_SHARE = 0.45  # of the usual distance between two clips of the data
_COLOUR_BINS = 8  # for each channel
_BLACK = 24
_MOVED = 16  # a larger difference is an object's, and says nothing of the camera


class Still(NamedTuple):
    """A clip's first or last frame."""

    small: np.ndarray
    places: np.ndarray  # of its keypoints, in shares of its sides
    descriptors: np.ndarray


class Look(NamedTuple):
    """What a clip's scene is known by."""

    colours: np.ndarray
    layout: np.ndarray
    start: Still
    end: Still


def look_of(frames: Sequence[Pixels]) -> Look:
    """From a few frames, of which the first and the last are the clip's own."""
    frames = _without_bars(frames)
    small = np.array([_resized(frame, 4 * LAYOUT_SIDE) for frame in frames])
    bins = np.ravel_multi_index(
        tuple((small // (256 // _COLOUR_BINS)).reshape(-1, 3).T), (_COLOUR_BINS,) * 3
    )
    colours = np.sqrt(np.bincount(bins, minlength=_COLOUR_BINS**3) / len(bins))
    layout = _resized(np.median(small, axis=0).astype(np.float32), LAYOUT_SIDE)
    return Look(colours, layout, _still(frames[0]), _still(frames[-1]))


def scene_numbers(looks: Sequence[Look], linked: Iterable[tuple[int, int]]) -> Rows:
    """A number for each clip. The `linked` pairs are known to be of one scene."""
    if not looks:
        return np.empty(0, np.intp)
    colours = np.array([look.colours for look in looks])
    layouts = np.array([_resized(look.layout, 4).ravel() for look in looks])
    pairs = {
        (a, b) for own in (colours, layouts) for a, b in nearest_pairs([own], NEAREST).tolist()
    }
    same = [(a, b) for a, b in pairs if _are_one_scene(looks[a], looks[b])]
    return clusters_of([*same, *linked], len(looks))


def lookalike_numbers(looks: Sequence[Look], scenes: Rows) -> list[int]:
    """Join the scenes whose mean colours are close, the closest clips first."""
    if len(looks) < 2:
        return list(scenes.tolist())
    colours = np.array([look.colours for look in looks])
    usual = np.median(pdist(colours[:: len(colours) // 200 + 1]))
    limit = min(MOST_COLOUR_DISTANCE, COLOUR_SHARE * usual)
    joined = DisjointSet(scenes.tolist())
    sizes = np.bincount(scenes)
    sums = np.zeros((len(sizes), colours.shape[1]))
    np.add.at(sums, scenes, colours)
    for pair in nearest_pairs([colours], NEAREST):
        a, b = (joined[scenes[clip]] for clip in pair)
        if a != b and np.linalg.norm(sums[a] / sizes[a] - sums[b] / sizes[b]) < limit:
            joined.merge(a, b)
            sums[joined[a]], sizes[joined[a]] = sums[a] + sums[b], sizes[a] + sizes[b]
    return [int(joined[scene]) for scene in scenes]


def _without_bars(frames: Sequence[Pixels]) -> Sequence[Pixels]:
    """Black bars around the picture would make all clips look alike."""
    is_lit = frames[len(frames) // 2][::2, ::2].max(2) > _BLACK
    rows, columns = (2 * np.flatnonzero(is_lit.mean(axis) > 0.1) for axis in (1, 0))
    if min(len(rows), len(columns)) < LAYOUT_SIDE or len({own.shape for own in frames}) > 1:
        return frames
    return [own[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] for own in frames]


def _are_one_scene(a: Look, b: Look) -> bool:
    cuts = (a.end, b.start), (b.end, a.start)
    is_continued = (_is_shifted(*cut) or _recur(*cut) for cut in cuts)
    return _same_layout(a.layout, b.layout) or any(is_continued)


def _is_shifted(a: Still, b: Still) -> bool:
    """A blurred or bare scene has no keypoints."""
    middle = a.small[PAN:-PAN, PAN:-PAN]
    windows = sliding_window_view(b.small, middle.shape)[:, :, 0]
    differences = np.minimum(np.abs(windows - middle), _MOVED).sum((2, 3, 4))
    top, left = np.unravel_index(differences.argmin(), differences.shape)
    (y, x), side = np.subtract((top, left), PAN), len(a.small)
    ours = a.small[max(-y, 0) : side - max(y, 0), max(-x, 0) : side - max(x, 0)]
    theirs = b.small[max(y, 0) : side - max(-y, 0), max(x, 0) : side - max(-x, 0)]
    return _same_layout(ours, theirs)


def _same_layout(a: np.ndarray, b: np.ndarray) -> bool:
    contrast = min(np.median(np.abs(own - np.median(own, (0, 1))).mean(2)) for own in (a, b))
    difference = a - b
    difference -= np.median(difference, (0, 1))  # the exposure may have changed
    alike = np.abs(difference).mean(2) <= SAME_LEVEL * contrast + 1
    return bool(contrast >= LEAST_CONTRAST and alike.mean() >= SAME_PLACES)


def _recur(a: Still, b: Still) -> bool:
    if min(len(a.places), len(b.places)) < LEAST_MATCHES:
        return False
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(a.descriptors, b.descriptors, k=2)
    matches = [best for best, second in nearest if best.distance < 0.8 * second.distance]
    if len(matches) < LEAST_MATCHES:
        return False
    ours = a.places[[match.queryIdx for match in matches]]
    theirs = b.places[[match.trainIdx for match in matches]]
    _, fit = cv2.estimateAffine2D(ours, theirs, ransacReprojThreshold=3 / KEYPOINT_SIDE)
    inliers = fit[:, 0] > 0
    if inliers.sum() < LEAST_MATCHES:
        return False
    # Between quantiles, so that a logo in each of two corners does not span the frame.
    spans = (
        np.ptp(np.quantile(own[inliers], (0.1, 0.9), axis=0), axis=0) for own in (ours, theirs)
    )
    cells = np.unique((ours[inliers] * 6).astype(int), axis=0)
    return min(span.prod() for span in spans) >= LEAST_SPREAD and len(cells) >= 8


def _still(frame: Pixels) -> Still:
    grey = cv2.cvtColor(_resized(frame, KEYPOINT_SIDE), cv2.COLOR_RGB2GRAY)
    orb = cv2.ORB.create(400, nlevels=4, edgeThreshold=16, fastThreshold=10)
    points, descriptors = orb.detectAndCompute(grey, None)
    places = np.array([point.pt for point in points], np.float32) / KEYPOINT_SIDE
    return Still(_resized(frame, 2 * LAYOUT_SIDE).astype(np.float32), places, descriptors)


def _resized(image: np.ndarray, side: int) -> np.ndarray:
    method = cv2.INTER_AREA if min(image.shape[:2]) >= side else cv2.INTER_LINEAR
    resized: np.ndarray = cv2.resize(image, (side, side), interpolation=method)
    return resized
