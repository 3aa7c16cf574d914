"""Which files, and which folders of images, are clips."""

import re
from collections.abc import Sequence
from typing import IO

from paddleline.data.files import SampleFiles
from paddleline.errors import InputTooLarge
from paddleline.vision.images.files import has_image_suffix, has_video_suffix

MAX_BYTES = 2 * 10**9  # of a clip to learn from; `predict` reads a file of any size as it goes


def are_frames(names: Sequence[str]) -> bool:
    """Images whose names differ only in a number, with no video beside them."""
    frames = [name for name in names if has_image_suffix(name)]
    patterns = {re.sub(r"\d+(?=\D*$)", "", name.rpartition(".")[0]) for name in frames}
    return len(frames) > 1 and len(patterns) == 1 and not any(map(has_video_suffix, names))


def frame_number(name: str) -> int:
    return int((re.findall(r"\d{1,18}", name.rpartition(".")[0]) or [0])[-1])


def _read(file: IO[bytes], size: int) -> bytes:
    if size > MAX_BYTES:
        raise InputTooLarge(f"the file is past a clip's limit of {MAX_BYTES // 10**9} GB")
    return file.read(size)


CLIP_FILES = SampleFiles(has_video_suffix, has_video_suffix, _read, "clip", are_frames)
