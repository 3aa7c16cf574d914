"""A clip's frames, upright and in RGB. Only those that are wanted are converted."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from paddleline.errors import BadInput, InputTooLarge
from paddleline.extras import task_library
from paddleline.vision.clips.files import frame_number
from paddleline.vision.images.decode import MAX_PIXELS, Pixels, decode, read_image
from paddleline.vision.images.files import has_image_suffix

FOLDER_RATE = 25  # frames per second, of a folder of them
# A playlist would have FFmpeg open other files and addresses, so only these containers are read.
_OPTIONS = {
    "format_whitelist": "mov,mp4,matroska,webm,avi,mpeg,mpegts,flv,ogg,asf",
    "protocol_whitelist": "none",
}

Video = bytes | str | os.PathLike[str]  # a file's bytes, or the path of a file or of a folder


class Frame(NamedTuple):
    time: float  # seconds since the first
    pixels: Callable[[], Pixels]


class Clip(ABC):
    count: int  # of its frames. It falls if they turn out to end early.
    seconds: float
    is_truncated = False

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """From the start, on each call."""

    def first_frame(self) -> Pixels:
        for frame in self.frames():
            return frame.pixels()
        raise BadInput("no frame can be decoded")

    def spread(self, places: Iterable[float], view: Callable[[Pixels], Any]) -> list[Any]:
        """The views of the frames at these shares of its length."""
        shares = list(places)
        wanted = [int(share * self.count) for share in shares]
        views = {}
        seen = 0
        for seen, frame in enumerate(self.frames(), 1):
            if seen - 1 in wanted:
                views[seen - 1] = view(frame.pixels())
        if not seen:
            raise BadInput("no frame can be decoded")
        if seen < self.count:
            self.seconds *= seen / self.count
            self.count = seen
            return self.spread(shares, view)
        return [views[number] for number in wanted]


class _Encoded(Clip):
    def __init__(self, file: IO[bytes], limit: int) -> None:
        self._av = task_library("av")
        self._file = file
        self._limit = limit
        with self._opened() as (container, stream):
            self._rate = float(stream.average_rate or stream.guessed_rate or FOLDER_RATE)
            self.count = 0  # a header's own count is often missing or wrong
            with suppress(self._av.FFmpegError):
                for packet in container.demux(stream):
                    self.count += bool(packet.size)
            self.is_truncated = self.count < 0.9 * stream.frames
            self.seconds = self.count / self._rate

    def frames(self) -> Iterator[Frame]:
        with self._opened() as (container, stream):
            start = None
            try:
                for number, frame in enumerate(container.decode(stream)):
                    time = number / self._rate if frame.time is None else frame.time
                    start = time if start is None else start
                    yield Frame(time - start, partial(_upright, frame, stream.sample_aspect_ratio))
            except self._av.FFmpegError:
                self.is_truncated = True

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        self._file.seek(0)
        try:
            container = self._av.open(self._file, "r", options=_OPTIONS, metadata_errors="ignore")
        except (self._av.FFmpegError, OSError, ValueError):
            raise BadInput("the file is no video in a supported format, or is cut short") from None
        with container:
            stream = container.streams.best("video")
            if not stream or not stream.codec_context:
                raise BadInput("the file holds no video that can be decoded")
            if stream.width * stream.height > self._limit:
                raise InputTooLarge(f"its frames are past the limit of {self._limit:,} pixels")
            stream.codec_context.options = {"max_pixels": str(2 * self._limit)}  # it may grow later
            stream.codec_context.thread_count = 1
            yield container, stream


def _upright(frame: Any, pixel_aspect: Any) -> Pixels:
    width = round(frame.width * np.clip(float(pixel_aspect or 1), 0.25, 4))
    pixels = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


class _Stills(Clip):
    def __init__(self, names: Iterable[str], read: Callable[[str], bytes], limit: int) -> None:
        self._names = sorted(filter(has_image_suffix, names), key=frame_number)
        self._read = read
        self._limit = limit
        self.count = len(self._names)
        self.seconds = self.count / FOLDER_RATE

    def frames(self) -> Iterator[Frame]:
        for number, name in enumerate(self._names):
            yield Frame(number / FOLDER_RATE, partial(self._pixels, name))

    def _pixels(self, name: str) -> Pixels:
        try:
            return decode(self._read(name), self._limit)
        except BadInput as error:
            raise type(error)(f"{name}: {error}") from None


@contextmanager
def opened_clip(video: Video, limit: int = MAX_PIXELS) -> Iterator[Clip]:
    """A zip of images is a folder of frames. `limit` is on the pixels of one. Raises `BadInput`."""
    try:
        if isinstance(video, bytes) and video.startswith(b"PK\x03\x04"):
            with ZipFile(BytesIO(video)) as archive:

                def member(name: str) -> bytes:
                    return read_image(archive.open(name), archive.getinfo(name).file_size)

                yield _Stills(archive.namelist(), member, limit)
        elif isinstance(video, bytes):
            yield _Encoded(BytesIO(video), limit)
        elif Path(video).is_dir():
            names = (name for name in os.listdir(video) if not name.startswith("."))
            yield _Stills(names, lambda name: Path(video, name).read_bytes(), limit)
        else:
            with open(video, "rb") as file:
                yield _Encoded(file, limit)
    except BadZipFile as error:
        raise BadInput(f"the zip of frames is damaged ({error})") from None
    except OSError as error:
        raise BadInput(error.strerror or str(error)) from None
