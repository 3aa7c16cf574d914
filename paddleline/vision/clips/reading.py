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
from paddleline.pacing import check_in
from paddleline.vision.clips.files import frame_number
from paddleline.vision.clips.skipping import PacketFacts, decoded, has_true_times, runs_to_decode
from paddleline.vision.clips.tone_mapping import HLG, PQ, tone_mapped
from paddleline.vision.images.decode import MAX_PIXELS, Pixels, decode, deep_extent, read_image
from paddleline.vision.images.depth import Bounds, ValueRange
from paddleline.vision.images.files import has_image_suffix

FOLDER_RATE = 25  # frames per second, of a folder of them
LONGEST_FRAME = 600  # seconds. A longer gap between timestamps is damage, or a recording's restart.
_ROUNDING = 1e-3  # seconds, as Matroska rounds its timestamps
# A playlist would have FFmpeg open other files and addresses, so only these containers are read.
FILE_OPTIONS = {
    "format_whitelist": "mov,mp4,matroska,webm,avi,mpeg,mpegts,flv,ogg,asf",
    "protocol_whitelist": "none",
}

Video = bytes | str | os.PathLike[str]  # a file's bytes, or the path of a file or of a folder


class Decoding(NamedTuple):
    """The part of a model's preprocessing that comes before any resizing."""

    value_range: ValueRange = "auto"  # of a folder's frames
    tone_map: bool = True
    by_time: bool = True  # whether a place in a clip is a share of its time, or of its frames
    skips: bool = False  # whether to pass over frames that no wanted one depends on


class Frame(NamedTuple):
    end: float  # seconds from the clip's start until the next frame's
    pixels: Callable[[], Pixels]


class Clip(ABC):
    ends: np.ndarray  # of each frame. They become fewer if the frames turn out to end early.
    decoding: Decoding
    is_truncated = False

    @property
    def count(self) -> int:
        return len(self.ends)

    @property
    def seconds(self) -> float:
        return float(self.ends.max(initial=0))

    def extent(self) -> Bounds | None:
        """Of the values in a folder's middle frame, where they have more than 8 bits."""
        return None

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
        if self.decoding.by_time:
            moments = np.multiply(shares, self.seconds) + _ROUNDING
            wanted = np.searchsorted(self.ends[:-1], moments).tolist()
        views = {number: view(pixels) for number, pixels in self._sought(set(wanted))}
        if views.keys() == set(wanted):
            return [views[number] for number in wanted]
        seen = 0
        for seen, frame in enumerate(self.frames(), 1):
            if seen - 1 in wanted:
                views[seen - 1] = view(frame.pixels())
        if not seen:
            raise BadInput("no frame can be decoded")
        if seen < self.count:
            self.ends = self.ends[:seen]
            return self.spread(shares, view)
        return [views[number] for number in wanted]

    def _sought(self, numbers: set[int]) -> Iterator[tuple[int, Pixels]]:
        """Those of these frames that can be reached without decoding all others."""
        return iter(())


class _Encoded(Clip):
    def __init__(self, file: IO[bytes], limit: int, decoding: Decoding) -> None:
        self._av = task_library("av")
        self._file = file
        self._limit = limit
        self.decoding = decoding
        with self._opened() as (container, stream):
            packets = []  # a header's own count and rate are often missing or wrong
            with suppress(self._av.FFmpegError):
                for packet in _packets(container, stream):
                    packets.append(PacketFacts.of(packet))
            stamps = [(own.pts, own.duration) for own in packets if own.is_shown]
            rate = float(stream.average_rate or stream.guessed_rate or FOLDER_RATE)
            self.ends = _frame_ends(stamps, float(stream.time_base or 0), rate)
            self.is_truncated = len(packets) < 0.9 * stream.frames
            can_skip = decoding.skips and has_true_times(packets, stream.codec_context.has_b_frames)
            self._packets = packets if can_skip else []

    def frames(self) -> Iterator[Frame]:
        with self._opened() as (container, stream):
            convert = partial(upright, stream.sample_aspect_ratio, self.decoding.tone_map)
            try:
                for end, frame in zip(self.ends.tolist(), container.decode(stream), strict=False):
                    check_in()
                    yield Frame(end, partial(convert, frame))
            except self._av.FFmpegError:
                self.is_truncated = True

    def _sought(self, numbers: set[int]) -> Iterator[tuple[int, Pixels]]:
        if not self._packets:
            return
        shown = sorted(own.pts for own in self._packets if own.is_shown)
        wanted = {shown[number]: number for number in numbers}
        runs = runs_to_decode(self._packets, wanted)
        with self._opened() as (container, stream), suppress(self._av.FFmpegError):
            convert = partial(upright, stream.sample_aspect_ratio, self.decoding.tone_map)
            for frame in decoded(_packets(container, stream), stream.codec_context, runs, wanted):
                yield wanted[frame.pts], convert(frame)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        self._file.seek(0)
        try:
            container = self._av.open(self._file, "r", options=FILE_OPTIONS)
        except (self._av.FFmpegError, OSError, ValueError):
            raise BadInput("the file is no video in a supported format, or is cut short") from None
        with container:
            stream = container.streams.best("video")
            if not stream or not stream.codec_context:
                raise BadInput("the file holds no video that can be decoded")
            if stream.codec_context.width * stream.codec_context.height > self._limit:
                raise InputTooLarge(f"its frames are past the limit of {self._limit:,} pixels")
            stream.codec_context.options = {"max_pixels": str(2 * self._limit)}  # it may grow later
            stream.codec_context.thread_count = 1
            yield container, stream


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    return (packet for packet in container.demux(stream) if packet.size)


def _frame_ends(
    stamps: list[tuple[int | None, int | None]], unit: float, rate: float
) -> np.ndarray:
    """From each frame's timestamp and duration. The rate serves where the file has none."""
    timed = sorted((start, length or 0) for start, length in stamps if start is not None)
    gaps = np.diff([start for start, _ in timed]) * unit
    usual = float(np.median(gaps)) if len(gaps) else 0
    if len(timed) < len(stamps) or not 0 < usual <= LONGEST_FRAME:
        return np.arange(1, len(stamps) + 1) / rate
    # Without a duration in the file, FFmpeg gives the last frame a single tick.
    lengths = np.append(gaps, max(timed[-1][1] * unit, min(usual, gaps[-1])))
    return np.where(lengths > LONGEST_FRAME, usual, lengths).cumsum()


def shown_shape(pixel_aspect: Any, frame: Any) -> tuple[int, int]:
    height, width = frame.height, _with_square_pixels(frame.width, pixel_aspect)
    return (width, height) if round(frame.rotation / 90) % 2 else (height, width)


def _with_square_pixels(width: int, pixel_aspect: Any) -> int:
    return round(width * min(max(float(pixel_aspect or 1), 0.25), 4))


def upright(pixel_aspect: Any, tone_map: bool, frame: Any, reduction: int = 1) -> Pixels:
    """With each side divided by `reduction`, by averaging."""
    width = _with_square_pixels(frame.width, pixel_aspect)
    is_hdr = tone_map and frame.color_trc in (PQ, HLG)
    pixels = frame.to_ndarray(
        format="rgb48le" if is_hdr else "rgb24",
        width=width // reduction,
        height=frame.height // reduction,
        interpolation="AREA" if reduction > 1 else None,
    )
    if is_hdr:
        pixels = tone_mapped(pixels, frame.color_trc)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


class _Stills(Clip):
    def __init__(
        self, names: Iterable[str], read: Callable[[str], bytes], limit: int, decoding: Decoding
    ) -> None:
        self._names = sorted(filter(has_image_suffix, names), key=frame_number)
        self._read = read
        self._limit = limit
        self.decoding = decoding
        self.ends = np.arange(1, len(self._names) + 1) / FOLDER_RATE

    def extent(self) -> Bounds | None:
        return deep_extent(self._read(self._names[self.count // 2]))

    def frames(self) -> Iterator[Frame]:
        for end, name in zip(self.ends.tolist(), self._names, strict=True):
            check_in()
            yield Frame(end, partial(self._pixels, name))

    def _pixels(self, name: str) -> Pixels:
        try:
            return decode(self._read(name), self._limit, self.decoding.value_range)
        except BadInput as error:
            raise type(error)(f"{name}: {error}") from None


@contextmanager
def opened_clip(
    video: Video, decoding: Decoding | None = None, limit: int | None = None
) -> Iterator[Clip]:
    """A zip of images is a folder of frames. `limit` is on the pixels of one. Raises `BadInput`."""
    options = limit or MAX_PIXELS, decoding or Decoding()
    try:
        if isinstance(video, bytes) and video.startswith(b"PK\x03\x04"):
            with ZipFile(BytesIO(video)) as archive:

                def member(name: str) -> bytes:
                    return read_image(archive.open(name), archive.getinfo(name).file_size)

                yield _Stills(archive.namelist(), member, *options)
        elif isinstance(video, bytes):
            yield _Encoded(BytesIO(video), *options)
        elif Path(video).is_dir():
            names = (name for name in os.listdir(video) if not name.startswith("."))
            yield _Stills(names, lambda name: Path(video, name).read_bytes(), *options)
        else:
            with open(video, "rb") as file:
                yield _Encoded(file, *options)
    except BadZipFile as error:
        raise BadInput(f"the zip of frames is damaged ({error})") from None
    except OSError as error:
        raise BadInput(error.strerror or str(error)) from None
