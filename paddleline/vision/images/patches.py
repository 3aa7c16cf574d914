"""One object's mask: the rectangle of pixels that holds it, and COCO's run-length form.

pycocotools encodes only whole images. For one object in a 12-megapixel photo, that took 20 times as
long as encoding its rectangle here.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from paddleline.vision.images.params import Shape


class Patch(NamedTuple):
    top: int
    left: int
    inside: np.ndarray  # of booleans

    @classmethod
    def around(cls, inside: np.ndarray, top: int = 0, left: int = 0) -> Self:
        """The smallest that holds all that is inside."""
        x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
        return cls(top + y, left + x, inside[y : y + height, x : x + width].astype(bool))

    @property
    def box(self) -> tuple[int, int, int, int]:
        height, width = self.inside.shape
        return self.left, self.top, self.left + width, self.top + height

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.inside))

    def shared(self, other: Self) -> int:
        """The number of pixels that both have."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        ours, theirs = (own.inside[top - own.top :, left - own.left :] for own in (self, other))
        height, width = np.minimum(ours.shape, theirs.shape)
        return int(np.count_nonzero(ours[:height, :width] & theirs[:height, :width]))


def to_rle(patch: Patch, shape: Shape) -> dict[str, Any]:
    """Runs go down the image's columns, and the first is outside the object."""
    columns, rows = np.diff(np.pad(patch.inside, [(1, 1), (0, 0)]), axis=0).T.nonzero()
    edges, times = np.unique(
        (patch.left + columns) * shape[0] + patch.top + rows, return_counts=True
    )
    runs = np.diff([0, *edges[times == 1], shape[0] * shape[1]])  # one may go on in the next column
    return {"size": list(shape), "counts": _compressed(np.trim_zeros(runs, "b").tolist())}


def from_rle(rle: Mapping[str, Any]) -> Patch:
    height = rle["size"][0]
    runs = expanded(rle["counts"])
    runs = runs[: len(runs) // 2 * 2] or [0]
    left, runs[0] = divmod(runs[0], height)
    runs.append(-sum(runs) % height or height)
    inside = np.repeat(np.arange(len(runs)) % 2 * (len(runs) > 2), runs).astype(np.uint8)
    return Patch.around(inside.reshape(-1, height).T.copy(), left=left)


def expanded(text: str) -> list[int]:
    """A character holds five bits. From the fourth on, a run is given as a difference."""
    runs: list[int] = []
    number = shift = 0
    for code in (ord(character) - 48 for character in text):
        number |= (code & 0x1F) << shift
        shift += 5
        if shift > 64:
            raise ValueError("a run-length mask is damaged")
        if not code & 0x20:
            signed = number - (1 << shift) if code & 0x10 else number
            runs.append(signed + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
    return runs


def _compressed(runs: list[int]) -> str:
    codes = []
    for place, run in enumerate(runs):
        number = run - (runs[place - 2] if place > 2 else 0)
        while not -16 <= number < 16:
            codes.append(number & 0x1F | 0x20)
            number >>= 5
        codes.append(number & 0x1F)
    return "".join(chr(code + 48) for code in codes)
