"""A clip's times are its timestamps, and HDR footage looks as it would on an ordinary screen."""

import io
from fractions import Fraction

import av
import clips
import numpy as np
import pytest
from imports import ROOT

import paddleline
from paddleline.vision.clips.reading import opened_clip


def timed(times, container, codec):
    """Each frame's grey level is four times its second. The header states 30 frames a second."""
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, 30, width=64, height=64, time_base=Fraction(1, 1000))
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), int(4 * time), np.uint8))
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


VARIABLE = [*np.arange(0, 10, 1 / 30), *np.arange(10, 60, 0.5)]
UNEVEN = (np.arange(630) + np.random.default_rng(0).uniform(0, 0.5, 630)) / 30


def without_default_duration(data):
    """As a browser records. The element becomes padding of the same length."""
    start = data.index(b"\x23\xe3\x83")
    length = 4 + (data[start + 3] & 0x7F)
    return data[:start] + bytes([0xEC, 0x80 | (length - 2)]) + data[start + 2 :]


@pytest.mark.parametrize(
    ("make", "seconds"),
    [
        (lambda: timed(VARIABLE, "matroska", "libx264"), 60),
        (lambda: timed(VARIABLE, "mp4", "libx264"), 60),
        (lambda: without_default_duration(timed(UNEVEN, "webm", "libvpx")), 21),
    ],
    ids=["mkv", "mp4", "webm"],
)
def test_a_videos_length_frames_and_spans_follow_its_timestamps(make, seconds):
    data = make()
    with opened_clip(data) as clip:
        assert clip.seconds == pytest.approx(seconds, abs=0.5)
        levels = clip.spread([0.25, 0.75], np.mean)
    assert levels == pytest.approx([seconds, 3 * seconds], abs=4)
    (answer,) = paddleline.load(ROOT / "tests/stored/v1-tasks/video/bundle").predict(data)
    assert answer["spans"][-1]["end"] == pytest.approx(seconds, abs=0.5)


COLOURS = np.array([(200, 40, 40), (40, 160, 60), (50, 70, 190), (120, 120, 120), (30, 30, 30)])
TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = nits / 1000 * ((nits / 1000) @ [0.2627, 0.678, 0.0593])[:, None] ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@pytest.mark.parametrize(("curve", "transfer"), [(pq, 16), (hlg, 18)])
def test_hdr_footage_has_the_colours_that_it_was_graded_from(curve, transfer):
    red, green, blue = curve(203 * (COLOURS / 255) ** 2.4 @ np.transpose(TO_BT2020)).T
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    planes = 64 + 876 * luma, 512 + 896 * (blue - luma) / 1.8814, 512 + 896 * (red - luma) / 1.4746
    frame = av.VideoFrame(16 * len(COLOURS), 16, "yuv444p10le")
    for plane, values in zip(frame.planes, planes, strict=True):
        rows = np.zeros((16, plane.line_size // 2), "<u2")
        rows[:, : frame.width] = values.round().repeat(16)
        plane.update(rows.tobytes())
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as output:
        stream = output.add_stream("ffv1", 8, width=frame.width, height=16, pix_fmt="yuv444p10le")
        for own in (stream.codec_context, frame):
            own.color_trc, own.color_primaries, own.colorspace = transfer, 9, 9
        output.mux([*stream.encode(frame), *stream.encode()])
    with opened_clip(file.getvalue()) as clip:
        assert np.abs(clip.first_frame()[8, 8::16] - COLOURS).max() <= 6


def test_the_answer_for_a_file_that_is_cut_short_is_truncated():
    frames = np.random.default_rng(0).integers(255, size=(16, 64, 64, 3), dtype=np.uint8)
    whole = clips.video(frames, "avi", "mpeg4")
    model = paddleline.load(ROOT / "tests/stored/v1-tasks/video/bundle")
    answers = model.predict([whole, whole[: len(whole) * 2 // 3]])
    assert [answer.get("truncated") for answer in answers] == [None, True]
