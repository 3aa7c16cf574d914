"""A mask as the one polygon that YOLO has for an object."""

import cv2
import numpy as np

from paddleline.vision.images.patches import Patch


def outline_of(patch: Patch) -> np.ndarray:
    """Along its pixels' edges. Further pieces and holes are joined on by a line of no width."""
    # OpenCV runs through the outermost pixels' centres. Those of half pixels round to the edges.
    doubled = patch.inside.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [_without_repeats((contour[:, 0] + 1) // 2) for contour in contours]
    outline, *others = sorted(rings, key=len, reverse=True)
    for ring in others:
        here = np.abs(outline - ring.mean(0)).sum(1).argmin()
        there = np.abs(ring - outline[here]).sum(1).argmin()
        detour = [ring[there:], ring[: there + 1]]
        outline = np.concatenate([outline[: here + 1], *detour, outline[here:]])
    return np.add(outline, (patch.left, patch.top))


def _without_repeats(ring: np.ndarray) -> np.ndarray:
    kept: np.ndarray = ring[(ring != np.roll(ring, 1, axis=0)).any(1)]
    return kept
