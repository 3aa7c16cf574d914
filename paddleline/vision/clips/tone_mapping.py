"""HDR frames as an ordinary screen shows them. The curves are those of ITU-R BT.2100."""

from functools import cache

import cv2
import numpy as np

from paddleline.vision.images.decode import Pixels

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer functions
WHITE_NITS = 203  # of a sheet of paper (BT.2408)
KNEE = 0.75  # of white. Light up to here is kept, and all above is pressed into the rest.
GAMMA = 2.4
_LUMA = np.array([0.2627, 0.678, 0.0593], np.float32)
_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_mapped(signal: np.ndarray, transfer: int) -> Pixels:
    """From 16-bit RGB in BT.2020's colours."""
    light = _light_by_signal(transfer)[signal]
    if transfer == HLG:  # which holds the scene's light, and leaves this step to the screen
        light *= (1000 / WHITE_NITS) * (light @ _LUMA)[..., None] ** 0.2
    light = cv2.transform(light, _TO_BT709).clip(0)
    # By the brightest channel, so that highlights keep their hue.
    peak = np.maximum(cv2.max(cv2.max(light[..., 0], light[..., 1]), light[..., 2]), KNEE)
    pressed = 1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)
    light *= (pressed / peak)[..., None]
    pixels: Pixels = cv2.convertScaleAbs(cv2.pow(light, 1 / GAMMA), alpha=255)
    return pixels


@cache
def _light_by_signal(transfer: int) -> np.ndarray:
    signal = np.linspace(0, 1, 2**16)
    if transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright).astype(np.float32)
    root = signal ** (1 / 78.84375)
    nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (
        1 / 0.1593017578
    )
    return np.divide(nits, WHITE_NITS, dtype=np.float32)
