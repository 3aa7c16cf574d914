"""A picture or a mask in blocks that are compressed one by one, so that a crop is quick to read."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

SIDE = 512

Window = tuple[slice, slice]  # rows and columns


def in_blocks(pixels: np.ndarray, jpeg_quality: int | None = None) -> bytes:
    """Without a quality, nothing is lost. The shape and each block's end come first."""
    height, width = pixels.shape[:2]
    suffix, options = ".png", []
    if jpeg_quality:
        suffix, options = ".jpg", [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality]
    blocks = []
    for top, left in product(range(0, height, SIDE), range(0, width, SIDE)):
        block = pixels[top : top + SIDE, left : left + SIDE]
        blocks.append(cv2.imencode(suffix, _swapped(block), options)[1].tobytes())
    ends = np.cumsum([0, *map(len, blocks)])
    return np.array([height, width, *ends], "<u8").tobytes() + b"".join(blocks)


class Blocks:
    def __init__(self, data: bytes) -> None:
        height, width = np.frombuffer(data, "<u8", 2).tolist()
        self.shape = height, width
        self._columns = math.ceil(width / SIDE)
        header = np.frombuffer(data, "<u8", 3 + math.ceil(height / SIDE) * self._columns)
        self._ends = header[2:].tolist()
        self._data = np.frombuffer(data, np.uint8, offset=header.nbytes)

    def read(self, window: Window = np.s_[:, :]) -> np.ndarray:
        """Like a slice of the whole, which must not be empty."""
        rows, columns = (range(side)[own] for side, own in zip(self.shape, window, strict=True))
        strips = [
            np.concatenate([self._block(row, column) for column in _blocks_of(columns)], axis=1)
            for row in _blocks_of(rows)
        ]
        whole = np.concatenate(strips)
        return whole[rows[0] % SIDE :, columns[0] % SIDE :][: len(rows), : len(columns)]

    def _block(self, row: int, column: int) -> np.ndarray:
        place = row * self._columns + column
        data = self._data[self._ends[place] : self._ends[place + 1]]
        return _swapped(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))


def _blocks_of(pixels: Sequence[int]) -> range:
    return range(pixels[0] // SIDE, pixels[-1] // SIDE + 1)


def _swapped(block: np.ndarray) -> np.ndarray:
    """Between RGB and OpenCV's BGR."""
    return cv2.cvtColor(block, cv2.COLOR_RGB2BGR) if block.ndim == 3 else block
