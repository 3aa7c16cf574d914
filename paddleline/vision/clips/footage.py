"""Every frame of a video, a stream or a camera, read as it goes, and written likewise."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from threading import Condition, Thread
from typing import Any, NamedTuple

import cv2
import numpy as np

from paddleline.errors import BadInput, InputTooLarge
from paddleline.extras import task_library
from paddleline.vision.clips.reading import FILE_OPTIONS, FOLDER_RATE, shown_shape, upright
from paddleline.vision.images.decode import MAX_PIXELS, Pixels, Wanted
from paddleline.vision.images.files import has_video_suffix
from paddleline.vision.images.reduced import Reduced, largest_factor

STDIN = "-"
PATIENCE_SECONDS = 15  # for a stream to start, or to go on
_ADDRESS = re.compile(r"(rtsps?|rtmps?|https?|udp|tcp|srt)://", re.IGNORECASE)
_CAMERA = re.compile(r"/dev/(video\d+|v4l/.+)")
# A stream may name further addresses, but no file of this machine.
_STREAM_OPTIONS = {
    "protocol_whitelist": "rtp,rtmp,rtmps,http,https,tls,tcp,udp,srt,crypto",
    "rtsp_flags": "prefer_tcp",
}
_MILLISECOND = Fraction(1, 1000)


def is_footage(source: str) -> bool:
    is_stream = source == STDIN or _ADDRESS.match(source) or _CAMERA.fullmatch(source)
    return bool(is_stream) or (has_video_suffix(source) and not Path(source).is_dir())


def name_of(source: str) -> str:
    """A camera's address often holds its password or a token."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", source) if _ADDRESS.match(source) else source


class Still(NamedTuple):
    number: int  # from 0, counting those that were dropped
    seconds: float
    frame: Any
    pixel_aspect: Any

    def pixels(self) -> Pixels:
        return upright(self.pixel_aspect, True, self.frame)

    def reduced(self, wanted: Wanted) -> Reduced:
        """Converting it to RGB costs less at the size that the model needs."""
        shape = shown_shape(self.pixel_aspect, self.frame)
        factor = largest_factor(shape, wanted(shape))
        while shape[0] % factor or shape[1] % factor:
            factor //= 2
        return Reduced(upright(self.pixel_aspect, True, self.frame, factor), shape, factor)


class Footage:
    """Iterating over it raises `BadInput` where it breaks off, after the frames before that."""

    def __init__(self, source: str) -> None:
        self._av = task_library("av")
        self.name = name_of(source)
        with self._naming_faults("it cannot be opened as a video"):
            self._container = self._opened(source)
        self._stream = self._container.streams.best("video")
        codec = self._stream and self._stream.codec_context
        if not codec:
            raise BadInput(f"{self.name}: it holds no video that can be decoded")
        if codec.width * codec.height > MAX_PIXELS:
            raise InputTooLarge(f"{self.name}: its frames are past {MAX_PIXELS:,} pixels")
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        codec.thread_count = 1  # the model has work for every core
        is_sent = _ADDRESS.match(source) or _CAMERA.fullmatch(source)
        self.is_live = bool(is_sent) and not self._container.duration
        self.count: int | None = self._stream.frames or None

    def __iter__(self) -> Iterator[Still]:
        return _latest(self._stills()) if self.is_live else self._stills()

    def _opened(self, source: str) -> Any:
        if _CAMERA.fullmatch(source):
            return self._av.open(source, format="v4l2")
        if _ADDRESS.match(source):
            return self._av.open(source, options=_STREAM_OPTIONS, timeout=PATIENCE_SECONDS)
        file = sys.stdin.buffer if source == STDIN else open(source, "rb")  # noqa: SIM115
        return self._av.open(file, "r", options=FILE_OPTIONS)

    def _stills(self) -> Iterator[Still]:
        stream = self._stream
        step = 1 / float(stream.average_rate or stream.guessed_rate or FOLDER_RATE)
        seconds, last, count = -step, None, 0
        with self._container, self._naming_faults("it breaks off"):
            for frame in self._container.decode(stream):
                # Timestamps may be missing, start anywhere, or start again.
                gap = frame.time - last if None not in (frame.time, last) else step
                seconds, last = seconds + (gap if gap > 0 else step), frame.time
                yield Still(count, seconds, frame, stream.sample_aspect_ratio)
                count += 1
        if count < 0.9 * (self.count or 1):
            raise BadInput(f"{self.name}: it is cut short, after {count:,} frames")

    @contextmanager
    def _naming_faults(self, what: str) -> Iterator[None]:
        try:
            yield
        except (self._av.FFmpegError, OSError) as error:
            raise BadInput(f"{self.name}: {what} ({error.strerror})") from None


def _latest(stills: Iterator[Still]) -> Iterator[Still]:
    """A camera does not wait, so frames that arrive while the model is busy are dropped."""
    changed = Condition()
    waiting: list[Still] = []
    ending: list[Exception | None] = []

    def read() -> None:
        fault = None
        try:
            for still in stills:
                with changed:
                    waiting[:] = [still]
                    changed.notify()
                if ending:  # nobody is listening
                    break
        except Exception as error:
            fault = error
        with changed:
            ending.append(fault)
            changed.notify()

    reader = Thread(target=read, daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ending)
                if not waiting:
                    break
                still = waiting.pop()
            yield still
        if ending[0]:
            raise ending[0]
    finally:
        ending.append(None)
        reader.join()  # or the interpreter may end while FFmpeg is at work


@contextmanager
def recording(file: Path) -> Iterator[Callable[[Pixels, float], None]]:
    """Yields what takes each frame, and its time in seconds. The file is H.264 in MP4."""
    av = task_library("av")
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", options={"preset": "veryfast", "crf": "23"})
        codec = stream.codec_context
        codec.time_base = _MILLISECOND
        last = -1

        def add(pixels: Pixels, seconds: float) -> None:
            nonlocal last
            if last < 0:
                codec.height, codec.width = (side + side % 2 for side in pixels.shape[:2])
            if pixels.shape[:2] != (codec.height, codec.width):
                pixels = cv2.resize(pixels, (codec.width, codec.height))
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            last = max(last + 1, round(seconds / _MILLISECOND))
            frame.pts, frame.time_base = last, _MILLISECOND
            container.mux(stream.encode(frame))

        try:
            yield add
        finally:
            with suppress(av.FFmpegError):  # if there was no frame
                container.mux(stream.encode())
