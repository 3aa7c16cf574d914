"""Decoding only what is needed gives the very frames that decoding everything does."""

import numpy as np
import pytest
from clips import drifting, video

from paddleline.vision.clips import reading
from paddleline.vision.clips.reading import Decoding, opened_clip

COUNT = 120
FRAMES = drifting(0, "right", COUNT) // 2 + np.arange(COUNT, dtype=np.uint8)[:, None, None, None]
GROUPS = {"g": "12", "bf": "3", "sc_threshold": "0"}
OPEN = GROUPS | {"x264-params": "open-gop=1:b-adapt=0"}
HEVC = {"x265-params": "keyint=12:log-level=none:pools=none"}


def spread(data, places, skips):
    with opened_clip(data, Decoding(skips=skips)) as clip:
        return clip.spread(places, lambda pixels: pixels), clip.is_truncated


@pytest.mark.parametrize(
    ("container", "codec", "coding", "can_skip"),
    [
        ("mp4", "libx264", GROUPS, True),
        ("mp4", "libx264", OPEN, True),
        ("matroska", "libx264", OPEN, True),
        ("mpegts", "libx264", GROUPS, True),
        ("mp4", "libx265", HEVC, True),
        ("webm", "libvpx-vp9", {"g": "12", "deadline": "realtime"}, True),
        ("avi", "mpeg4", {"g": "12"}, True),
        ("avi", "libx264", GROUPS, False),
    ],
)
def test_each_frame_is_the_one_of_a_whole_decoding(container, codec, coding, can_skip, monkeypatch):
    data = video(FRAMES, container, codec, rate=25, coding=coding)
    choices = [np.random.default_rng(seed).random(6) for seed in range(12)] + [[0, 0.999]]
    expected = [spread(data, places, skips=False)[0] for places in choices]
    if can_skip:
        monkeypatch.delattr(reading._Encoded, "frames")
    for places, frames in zip(choices, expected, strict=True):
        np.testing.assert_array_equal(spread(data, places, skips=True)[0], frames)


def test_a_file_that_is_cut_short_is_still_noticed():
    data = video(FRAMES, coding=GROUPS)
    whole = video(FRAMES, coding=GROUPS, movflags="frag_keyframe+empty_moov")
    assert not spread(data, [0.5], skips=True)[1]
    cut = whole[: len(whole) * 3 // 4]
    expected, found = (spread(cut, [0.2, 0.9], skips) for skips in (False, True))
    np.testing.assert_array_equal(found[0], expected[0])
    assert found[1] == expected[1]
