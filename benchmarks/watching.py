"""A detector on a video

The detector is the default one at 320 px, trained briefly on aquarium, in its own runtime. The
video is H.264 at 25 frames a second, and pans over aquarium's photos. Each row is one process on
two cores. It takes turns between 250 decoded frames and the next 250 of the video, to that video's
end. Memory is the process's, after the first tenth and at the end. The last column is from a run of
its own with `out`, which draws and encodes each frame.
"""

import json
import sys
from collections import deque
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import av
import cv2
import numpy as np
import psutil

import paddleline
from benchmarks.bench import Row, dataset, emptied, json_of, workspace
from paddleline.vision.clips.footage import Footage

FORMATS = {
    "Arrays, frames/s": "{:.0f}",
    "Video, frames/s": "{:.0f}",
    "Share kept": "{:.0%}",
    "MB at first": "{:.0f}",
    "MB at the end": "{:.0f}",
    "Drawn, frames/s": "{:.0f}",
}
LOSES = {"Share kept": lambda share: share < 0.9}
RATE = 25
TURN = 250  # frames
UNTIMED = 50  # of them, which may have been worked on during the other's turn
MINUTES = {(360, 640): 1, (720, 1280): 10, (1080, 1920): 1}


def write_video(file: Path, shape: tuple[int, int], minutes: int) -> None:
    """Ten seconds are encoded, and their packets repeated."""
    height, width = shape
    photos = sorted((dataset("aquarium") / "test/images").iterdir())[:2]
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = shape
        packets = []
        for photo in photos:
            scene = cv2.resize(
                cv2.imread(photo, cv2.IMREAD_COLOR_RGB), (width + TURN, height + TURN)
            )
            for step in range(TURN // 2):
                view = np.ascontiguousarray(scene[step : step + height, 2 * step :][:, :width])
                packets += stream.encode(av.VideoFrame.from_ndarray(view))
        packets += stream.encode()
        for repeat in range(minutes * 60 * RATE // TURN):
            for own in packets:
                packet = av.Packet(bytes(own))
                packet.pts, packet.dts = own.pts + repeat * TURN, own.dts + repeat * TURN
                packet.time_base, packet.is_keyframe = own.time_base, own.is_keyframe
                packet.stream = stream
                container.mux(packet)


def in_turns(bundle: str, video: str) -> Row:
    model, footage = paddleline.load(bundle), Footage(video)
    arrays = [still.pixels() for still in islice(footage, 25)]
    streams = model.stream(cycle(arrays)), model.watch(video)
    seconds, memory = np.zeros(2), []
    for _ in range((footage.count or 0) // TURN):
        for place, answers in enumerate(streams):
            deque(islice(answers, UNTIMED), 0)
            start = perf_counter()
            deque(islice(answers, TURN - UNTIMED), 0)
            seconds[place] += perf_counter() - start
        memory.append(psutil.Process().memory_info().rss / 1e6)
    with TemporaryDirectory() as out:
        start, drawing = perf_counter(), model.watch(video, out=out)
        deque(islice(drawing, TURN), 0)
        drawing.close()
        drawn = TURN / (perf_counter() - start)
    on_arrays, on_video = ((TURN - UNTIMED) * len(memory) / seconds).tolist()
    figures = (
        on_arrays,
        on_video,
        on_video / on_arrays,
        memory[len(memory) // 10],
        memory[-1],
        drawn,
    )
    return dict(zip(FORMATS, figures, strict=True))


def measure() -> Iterator[Row]:
    settings = {"preprocess.size": 320, "train.epochs": 4, "export.runtime": "auto"}
    work = workspace("watching", dataset("aquarium"), "default", settings)
    work.run("export@base")
    for shape, minutes in MINUTES.items():
        video = emptied("footage") / "video.mp4"
        write_video(video, shape, minutes)
        row = json_of(sys.executable, "-m", __name__, work.folder / "results/export/base", video)
        yield {"Frames": f"{shape[1]} x {shape[0]}", "Minutes": minutes} | {
            k: row[k] for k in FORMATS
        }


if __name__ == "__main__":
    print(json.dumps(in_turns(*sys.argv[1:])))
