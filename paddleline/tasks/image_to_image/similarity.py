"""How near an image is to its target."""

import cv2
import numpy as np

from paddleline.vision.images.decode import Pixels

MOST_PSNR = 60  # past what 8 bits can tell. One exact answer would make a mean infinite.
WINDOW = 7
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def psnr(made: Pixels, target: Pixels) -> float:
    return min(float(cv2.PSNR(made, target)), MOST_PSNR)


def ssim(made: Pixels, target: Pixels) -> float:
    """Wang et al., 2004, with scikit-image's defaults: a flat window, and sample variances."""
    x, y = (own.astype(np.float32) - 128 for own in (made, target))  # which keeps squares small

    def local_mean(values: np.ndarray) -> np.ndarray:
        rim = WINDOW // 2 if min(values.shape[:2]) >= WINDOW else 0
        means: np.ndarray = cv2.blur(values, (WINDOW, WINDOW))
        return means[rim : len(means) - rim, rim : means.shape[1] - rim]

    mean_x, mean_y = local_mean(x), local_mean(y)
    unbiased = WINDOW**2 / (WINDOW**2 - 1)
    variances = unbiased * (local_mean(x * x + y * y) - mean_x * mean_x - mean_y * mean_y)
    covariance = unbiased * (local_mean(x * y) - mean_x * mean_y)
    mean_x, mean_y = mean_x + 128, mean_y + 128
    brightness = (2 * mean_x * mean_y + _C1) / (mean_x * mean_x + mean_y * mean_y + _C1)
    return float((brightness * (2 * covariance + _C2) / (variances + _C2)).mean(dtype=float))
