"""Made-up clips, whose classes differ only in the direction of motion."""

import io

import av
import numpy as np
from samples import picture, write

from paddleline.data.cache import open_cache
from paddleline.image_labels.params import ClassParams
from paddleline.sources.packing import pack_cache, source_of
from paddleline.tasks.video.data.params import PreprocessParams
from paddleline.tasks.video.labels.part import PART as LABELS

RATE = 8
SIDE = 64


def drifting(seed, direction, count=8):
    """A square that crosses a picture. Played backwards, a clip is one of the other class."""
    scene = np.asarray(picture(seed, (SIDE, SIDE), tint=0))
    left, top = np.random.default_rng(scene[0, 0]).integers((0, 8), (16, SIDE - 20))
    frames = np.array([scene] * count)
    for number, frame in enumerate(frames):
        x = left + 5 * (number % RATE)
        frame[top : top + 12, x : x + 12] = 255
    return frames if direction == "right" else frames[::-1]


def video(frames, container="mp4", codec="libx264", rate=RATE, rotation=0, coding=None, **options):
    file = io.BytesIO()
    with av.open(file, "w", format=container, container_options=options) as output:
        stream = output.add_stream(
            codec, rate, options={"crf": "12", "threads": "1", **(coding or {})}
        )
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame))))
        output.mux(stream.encode())
    return file.getvalue()


def directions(folder, per_class=60):
    for direction in ("left", "right"):
        for number in range(per_class):
            write(
                folder / direction / f"{number}.mp4",
                video(drifting((direction, number), direction)),
            )
    return folder


def audited(source, **reading):
    return LABELS.audit(ClassParams(source=source, **reading))


def cached_clips(source, out, size=SIDE):
    manifest = audited(source).manifest()
    rules = PreprocessParams(size=size, frames=4, stored=8, seconds=1)
    pack_cache(manifest, source_of(manifest, source), rules, out, out / "memo")
    return open_cache(out)
