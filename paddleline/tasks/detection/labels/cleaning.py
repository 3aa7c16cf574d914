"""Puts an image's boxes in the pixels of its upright form, and finds what is wrong with them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paddleline.image_labels.objects.annotations import Annotation, Box, corners_of
from paddleline.labels.listing import Problem
from paddleline.vision.images.boxes import areas, clipped, iou, moved

SAME_BOX = 0.98  # IoU
OVERSHOOT = 1.5  # pixels. Tools that count from 1, or round outwards, go this far past an edge.
SAME_ASPECT = 0.02
DECIMALS = 2

_SIDEWAYS = (5, 6, 7, 8)  # EXIF's orientations that swap width and height
_MIRRORED_AXES = {6: [0], 7: [0, 1], 8: [1]}  # once they are swapped


class Cleaned(NamedTuple):
    boxes: list[Box] | None  # None: the image cannot be used
    problems: list[Problem]


def cleaned(
    annotation: Annotation, file: str, shape: tuple[int, int], orientation: Callable[[], int]
) -> Cleaned:
    cleaner = _Cleaner(annotation, file, shape)
    corners = cleaner.in_pixels(orientation)
    return Cleaned(None if corners is None else cleaner.mended(corners), cleaner.problems)


class _Cleaner:
    def __init__(self, annotation: Annotation, file: str, shape: tuple[int, int]) -> None:
        self._annotation = annotation
        self._file = file
        self._size = np.array(shape[::-1], float)
        self.problems: list[Problem] = []

    def in_pixels(self, orientation: Callable[[], int]) -> np.ndarray | None:
        annotation, size = self._annotation, self._size
        corners = np.array([box.corners for box in annotation.boxes]).reshape(-1, 4)
        in_shares = annotation.in_shares
        if not in_shares and 0 < corners.max(initial=0) <= 1:
            self._note("shares_for_pixels", "its boxes are read as shares of the image, not pixels")
            in_shares = True

        stated = None if annotation.size is None else np.array(annotation.size)
        if stated is None:
            is_sideways = not in_shares and not _fit(corners, size) and _fit(corners, size[::-1])
        else:
            is_sideways = _aspects_agree(stated, size[::-1]) and not _aspects_agree(stated, size)
        if is_sideways and orientation() in _SIDEWAYS:
            self._note("rotated", "its boxes were drawn before its EXIF rotation, and are turned")
            stored = size[::-1] if stated is None else stated
            return moved(
                _upright(corners if in_shares else moved(corners, 1 / stored), orientation()), size
            )

        if stated is None or (stated == size).all():
            return moved(corners, size) if in_shares else corners
        cause = "it is {:g}x{:g}, but its labels say {:g}x{:g}".format(*size, *stated)
        is_resized = _aspects_agree(stated, size) and _fit(corners, stated)
        if in_shares or is_resized:
            self._note("size_mismatch", f"{cause}. The boxes are scaled to it")
            return moved(corners, size if in_shares else size / stated)
        if _fit(corners, size):
            self._note("size_mismatch", f"{cause}. The boxes fit it, and are taken as they are")
            return corners
        self._note("size_mismatch", f"{cause}, and the boxes do not fit it. It is left out")
        return None

    def mended(self, corners: np.ndarray) -> list[Box]:
        """In one order, whichever the file had."""
        ordered = np.sort(corners.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        inside = clipped(ordered, *self._size).round(DECIMALS) + 0.0  # which turns -0 into 0
        is_empty = areas(ordered.round(DECIMALS)) == 0
        is_lost = areas(inside) == 0
        is_swapped = (ordered != corners).any(1)
        is_cut = np.abs(inside - ordered).max(1, initial=0) > OVERSHOOT
        names = np.array([f"{box.kind}{box.name}" for box in self._annotation.boxes])
        kept = []
        for index, box in enumerate(self._annotation.boxes):
            about = f"the {box.name} at {', '.join(f'{x:.6g}' for x in corners[index].round(1))}"
            twins = (iou(inside[:index], inside[index]) >= SAME_BOX) & (
                names[:index] == names[index]
            )
            if is_empty[index]:
                self._note("no_area", f"{about} has no area, and is dropped", box.line)
            elif is_lost[index]:
                self._note("outside_image", f"{about} lies outside it, and is dropped", box.line)
            elif twins.any():
                self._note("duplicate_box", f"{about} is there twice, and is kept once", box.line)
            else:
                if is_swapped[index]:
                    self._note(
                        "swapped_corners", f"{about} is turned the right way round", box.line
                    )
                if is_cut[index]:
                    self._note("outside_image", f"{about} is cut off at the image's edge", box.line)
                own = corners_of(inside[index].tolist())
                kept.append(Box(box.name, own, box.kind, area=_scaled_area(box, ordered[index])))
        return sorted(kept)

    def _note(self, kind: str, cause: str, line: int | None = None) -> None:
        place = self._annotation.listed_in + (f":{line}" if line else "")
        self.problems.append(Problem(kind, self._file, line, f"{place}: {self._file}: {cause}"))


def _scaled_area(box: Box, corners: np.ndarray) -> float:
    """Its stated area, scaled as its corners were. 0 if that is only the box's own."""
    x0, y0, x1, y1 = box.corners
    share = box.area / abs((x1 - x0) * (y1 - y0))
    return 0 if math.isclose(share, 1) else round(float(share * areas(corners)), 6)


def _fit(corners: np.ndarray, size: np.ndarray) -> bool:
    return bool((corners <= np.tile(size, 2) + OVERSHOOT).all())


def _aspects_agree(size: np.ndarray, other: np.ndarray) -> bool:
    return bool(abs(size[0] * other[1] / (size[1] * other[0]) - 1) < SAME_ASPECT)


def _upright(shares: np.ndarray, orientation: int) -> np.ndarray:
    """From shares of the stored pixels to shares of the image as it is shown."""
    result = shares[:, [1, 0, 3, 2]]
    for axis in _MIRRORED_AXES.get(orientation, ()):
        result[:, [axis + 2, axis]] = 1 - result[:, [axis, axis + 2]]
    return result
