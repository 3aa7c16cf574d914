"""Images with one channel or three, as pixels and as a generator's planes."""

from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from paddleline.data.pack import Pack, Record
from paddleline.data.tensors import Floats
from paddleline.vision.images.decode import Pixels

HALF_RANGE = 127.5  # planes run from -1 to 1


def is_grey(pixels: Pixels) -> bool:
    views = pixels[::16, ::16], pixels  # the first soon tells of most photos
    return all((own[..., 1:] == own[..., :1]).all() for own in views)


def compact(pixels: Pixels) -> Pixels:
    """With one channel, if it is grey."""
    return pixels[..., :1] if is_grey(pixels) else pixels


def with_channels(pixels: Pixels, channels: int) -> Pixels:
    if pixels.shape[2] == channels:
        return pixels
    code = cv2.COLOR_GRAY2RGB if channels == 3 else cv2.COLOR_RGB2GRAY
    return np.atleast_3d(cv2.cvtColor(pixels, code))


def resized(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if values.shape[:2] == shape:
        return values
    method = cv2.INTER_AREA if shape[0] < len(values) else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(values, shape[::-1], interpolation=method))


def halves(pixels: Pixels, first: str) -> tuple[Pixels, Pixels]:
    """Of two images that lie side by side. `first` is left or right."""
    width = pixels.shape[1] // 2
    left, right = pixels[:, :width], pixels[:, pixels.shape[1] - width :]
    return (left, right) if first == "left" else (right, left)


def as_planes(pixels: Pixels) -> Floats:
    """Of an image or a batch. Channels go before the rows."""
    return np.moveaxis(pixels, -1, -3).astype(np.float32, "C") / HALF_RANGE - 1


def as_pixels(planes: Floats) -> Pixels:
    """Of one image. OpenCV rounds and saturates in one pass."""
    levels = [
        cv2.addWeighted(own, HALF_RANGE, own, 0, HALF_RANGE, dtype=cv2.CV_8U) for own in planes
    ]
    return np.atleast_3d(cv2.merge(levels))


def as_record(pixels: Pixels) -> Record:
    """Uncompressed, so nothing is lost and a crop is quick to read."""
    return Record(compact(pixels).tobytes(), pixels.shape[:2])


def stored_pixels(pack: Pack, row: int) -> Pixels | None:
    """Of a record that `as_record` made, and None for a user's own file."""
    height, width = pack.index["shape"][row]
    return pack.view(row).reshape(height, width, -1) if height else None


def encode_png(pixels: Pixels) -> bytes:
    return bytes(cv2.imencode(".png", _swapped(pixels))[1])


def decode_png(data: bytes | np.ndarray) -> Pixels:
    return _swapped(
        np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    )


def image_answer(png: bytes, shape: tuple[int, ...]) -> dict[str, Any]:
    return {"size": list(shape[:2]), "image": b64encode(png).decode()}


def saved(answer: dict[str, Any], file: Path) -> dict[str, Any]:
    """The rest of the answer, once its image is in a new file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as png:
        png.write(b64decode(answer.pop("image")))
    return answer


def _swapped(pixels: Pixels) -> Pixels:
    """Between RGB and OpenCV's BGR."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.shape[2] == 3 else pixels
