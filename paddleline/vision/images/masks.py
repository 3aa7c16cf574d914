"""A mask as a manifest or an answer holds it: a grey PNG of ids, in base64."""

import base64

import cv2
import numpy as np

IGNORE = 255  # in place of a class's id, for pixels that are neither learned nor scored


def to_png(ids: np.ndarray) -> bytes:
    """Of 8 or 16 bits."""
    return bytes(cv2.imencode(".png", ids)[1])


def from_png(data: bytes | np.ndarray) -> np.ndarray:
    ids: np.ndarray = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    return ids


def to_text(ids: np.ndarray) -> str:
    return base64.b64encode(to_png(ids)).decode()


def from_text(text: str) -> np.ndarray:
    return from_png(base64.b64decode(text))


def resized(ids: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel takes the id under its centre, so none is ever blended."""
    if ids.shape == shape:
        return ids
    result: np.ndarray = cv2.resize(ids, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return result


def histogram(ids: np.ndarray, length: int = 256) -> np.ndarray:
    """By strips, as `bincount` makes a copy of eight times the size."""
    strips = np.array_split(ids.ravel(), ids.size // 2**20 + 1)
    return np.add.reduce([np.bincount(strip, minlength=length) for strip in strips])
