"""Decodes a few frames of a video, each from the key frame before it.

Reading a packet costs far less than decoding it, so the others are read and dropped. That is
exact in every container, which seeking by time is not.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple


class PacketFacts(NamedTuple):
    pts: Any  # when its frame is shown. None in some containers.
    duration: int | None
    is_key: bool
    is_shown: bool  # an edit may have cut it off
    is_corrupt: bool

    @classmethod
    def of(cls, packet: Any) -> "PacketFacts":
        flags = packet.is_keyframe, not packet.is_discard, packet.is_corrupt
        return cls(packet.pts, packet.duration, *flags)


def has_true_times(packets: Sequence[PacketFacts], reorders: bool) -> bool:
    """Whether the stream is whole, and its timestamps tell which frame each packet holds."""
    times = [own.pts for own in packets]
    if None in times or len(set(times)) < len(times) or any(own.is_corrupt for own in packets):
        return False
    is_only_counted = reorders and times == sorted(times)  # as in an AVI
    return any(own.is_shown for own in packets) and not is_only_counted


def runs_to_decode(packets: Sequence[PacketFacts], wanted: Collection[int]) -> list[range]:
    """The places of the packets that the frames with these timestamps may depend on."""
    runs: list[range] = []
    keys = [0]
    for place, packet in enumerate(packets):
        if packet.is_key:
            keys.append(place)
        if packet.pts in wanted:
            # A frame that is shown before its key frame also needs the group before that.
            start = next((key for key in reversed(keys) if packets[key].pts <= packet.pts), 0)
            while runs and start <= runs[-1].stop:
                start = min(start, runs.pop().start)
            runs.append(range(start, place + 1))
    return runs


def decoded(
    packets: Iterator[Any], codec: Any, runs: list[range], wanted: Collection[int]
) -> Iterator[Any]:
    """The frames with these timestamps."""
    place = 0
    for run in runs:
        for packet in islice(packets, run.start - place, run.stop - place):
            if codec.name == "h264":  # in HEVC, a higher layer may need such a frame after all
                codec.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            yield from (frame for frame in codec.decode(packet) if frame.pts in wanted)
        yield from (frame for frame in codec.decode(None) if frame.pts in wanted)
        codec.flush_buffers()
        place = run.stop
