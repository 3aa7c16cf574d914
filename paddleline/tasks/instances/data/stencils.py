"""Between an object's pixels and its stencil: a small square of chances that fills its box."""

import cv2
import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.tasks.detection.data.objects import Detections, in_original
from paddleline.vision.images.boxes import sides
from paddleline.vision.images.params import Preprocessing, Shape
from paddleline.vision.images.patches import Patch

TARGET_SIDE = 56


def stencil_of(inside: np.ndarray, frame: np.ndarray, region: np.ndarray) -> np.ndarray:
    """What `region` shows of an object that fills `frame`."""
    per_pixel = inside.shape[::-1] / sides(frame)  # negative where it is flipped
    step = per_pixel * sides(region) / TARGET_SIDE
    first = per_pixel * (region[:2] - frame[:2])
    return _sampled(inside.astype(np.float32), first, step, (TARGET_SIDE,) * 2, cv2.BORDER_CONSTANT)


def patches(outputs: Tensors, found: Detections, shape: Shape, rules: Preprocessing) -> list[Patch]:
    """In pixels of the original. Scoring and `predict` both come here."""
    frames = in_original(outputs["boxes"][found.rows], shape, rules)
    result = []
    for stencil, frame, box in zip(outputs["masks"][found.rows], frames, found.boxes, strict=True):
        low = np.floor(box[:2] + 0.5).astype(int)  # the pixels whose centres lie in the box
        size = np.floor(box[2:] + 0.5).astype(int) - low
        inside = np.zeros(size[::-1], bool)
        if inside.size:
            step = stencil.shape[::-1] / sides(frame)
            first = step * (low - frame[:2])
            inside = _sampled(stencil, first, step, size.tolist(), cv2.BORDER_REPLICATE) > 0.5
        result.append(Patch(int(low[1]), int(low[0]), inside))
    return result


def _sampled(
    values: np.ndarray, first: np.ndarray, step: np.ndarray, size: Shape, border: int
) -> np.ndarray:
    """`first` is the outer corner of the first cell to sample, and all three are for x and y."""
    matrix = np.column_stack([np.diag(step), first + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    result: np.ndarray = cv2.warpAffine(values, matrix, size, flags=flags, borderMode=border)
    return result
