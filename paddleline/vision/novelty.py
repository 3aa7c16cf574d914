"""How unlike the training images one is, in its colours, its light and its textures."""

from collections.abc import Sequence

import cv2
import numpy as np

from paddleline.data.tensors import Tensors, first_of
from paddleline.deploy.novelty import Novelty

SIDE = 96
NEIGHBOURS = 3
HUES = 8
DIRECTIONS = 4


class ImageNovelty(Novelty):
    fitted_samples = 400

    def sketch(self, inputs: Tensors) -> np.ndarray:
        """Of a clip, its middle frame."""
        pixels = first_of(inputs)
        small: np.ndarray = cv2.resize(
            pixels[len(pixels) // 2] if pixels.ndim == 4 else pixels, (SIDE, SIDE)
        )
        return small

    def fitted(self, sketches: Sequence[np.ndarray]) -> list[list[float]]:
        return [statistics(own).round(3).tolist() for own in sketches]

    def distances(self, usual: list[list[float]], sketches: Sequence[np.ndarray]) -> np.ndarray:
        known = np.array(usual)
        spread = known.std(0) + 0.01
        own = np.array(list(map(statistics, sketches)))
        apart = np.linalg.norm((own[:, None] - known) / spread, axis=2)
        nearest: np.ndarray = np.sort(apart)[:, :NEIGHBOURS].mean(1)
        return nearest


def statistics(pixels: np.ndarray) -> np.ndarray:
    """Some forty numbers, each of which spans about 0 to 1."""
    lab = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab) / 100
    light, a, b = lab.transpose(2, 0, 1)
    chroma = np.hypot(a, b)
    middle = lab[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]
    parts = [
        lab.mean((0, 1)),
        lab.std((0, 1)),
        middle.mean((0, 1)) - lab.mean((0, 1)),
        np.quantile(light, [0.05, 0.5, 0.95]),
        np.quantile(chroma, [0.1, 0.5, 0.95]),
        np.sqrt([np.mean(light > 0.98), np.mean(light < 0.02)]),
        _around(np.arctan2(b, a), chroma, HUES),
    ]
    for _ in range(3):  # from fine to coarse
        down, across = np.gradient(light)
        steepness = np.hypot(down, across)
        parts.append(np.sqrt(np.quantile(steepness, [0.2, 0.6, 0.95])))
        light = cv2.pyrDown(light)
    parts.append(_around(2 * np.arctan2(down, across), steepness, DIRECTIONS))
    return np.concatenate(parts)


def _around(angles: np.ndarray, weights: np.ndarray, bins: int) -> np.ndarray:
    """The root of the weight in each direction."""
    places = np.round(angles * bins / (2 * np.pi)).astype(int) % bins
    return np.sqrt(np.bincount(places.ravel(), weights.ravel(), bins) / weights.size)
