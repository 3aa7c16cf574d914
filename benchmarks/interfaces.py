"""An answer through each interface

The bundles are those of the sections on budgets and on the student. For masks and tagging they are
the default networks in float, after a few epochs on camvid, pennfudan and wnut17. A small input is
one of val's own. A large one is that enlarged: a photo to 4000 x 3000, a clip to 1920 x 1080, and a
text to 2,000 words. Python and the server are timed in turns on one core, with the model loaded,
and the server over loopback. The command line is a whole `paddleline predict`, which starts Python
and loads the model: the median of three. So briefly trained, the tagger finds no spans.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from timeit import repeat

import av
import cv2
import numpy as np

import paddleline
from benchmarks import answers, students
from benchmarks.bench import Row, emptied, seconds_of
from benchmarks.serving import started
from benchmarks.within_budgets import BUDGETS_MS, shipped_by, within_budget
from paddleline.measure.latency import sharing_cores, time_in_turns

FORMATS = {"Python, ms": "{:,.1f}", "Server, ms": "{:,.1f}", "Command line, s": "{:.1f}"}
WORDS = 2000
BRIEF_EPOCHS = {"camvid": 3, "pennfudan": 8, "wnut17": 1}


def briefly_trained(data: str) -> Path:
    base_alone = {"branches.quantize": [], "branches.export": ["base"]}
    settings = base_alone | {"train.epochs": BRIEF_EPOCHS[data]}
    return shipped_by(f"brief-{data}", data, settings, "finetune")


def enlarged_clip(file: Path) -> bytes:
    clip = BytesIO()
    with av.open(BytesIO(file.read_bytes())) as small, av.open(clip, "w", "mp4") as large:
        stream = large.add_stream("libx264", 25, options={"preset": "veryfast"})
        width, height = stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for frame in small.decode(video=0):
            pixels = frame.to_ndarray(format="rgb24", width=width, height=height)
            large.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        large.mux(stream.encode())
    return clip.getvalue()


def enlarged(file: Path, noun: str) -> bytes:
    if noun == "text":
        return b" ".join(islice(cycle(file.read_bytes().split()), WORDS))
    return enlarged_clip(file) if noun == "clip" else answers.enlarged(file, (4000, 3000))


def post(connection: HTTPConnection, body: bytes) -> None:
    connection.request("POST", "/predict", body)
    response = connection.getresponse()
    assert response.read() and response.status == 200


def rows_for(kept: Path) -> Iterator[Row]:
    bundle, small = kept / "bundle", min((kept / "samples").iterdir())
    model = paddleline.load(bundle, threads=1)
    large = emptied("large") / small.name
    large.write_bytes(enlarged(small, model.info.preprocessing.noun))
    serve = "taskset", "--cpu-list", "0", "paddleline", "serve", str(bundle), "--port"
    for name, file in {"small": small, "large": large}.items():
        with (
            started(*serve) as (port, server),
            closing(HTTPConnection("127.0.0.1", port)) as connection,
            sharing_cores([server.pid], 1),
        ):
            body = file.read_bytes()
            calls = partial(model.predict, body), partial(post, connection, body)
            times = time_in_turns([partial(_on_the_wall, call) for call in calls], 1)
        in_python, served = np.median(times, (1, 2))
        yield {
            "Task": model.info.task,
            "Input": name,
            "Python, ms": in_python,
            "Server, ms": served,
            "Command line, s": median(
                seconds_of("paddleline", "predict", bundle, file) for _ in range(3)
            ),
        }


def _on_the_wall(call: Callable[[], object], round_: int) -> list[float]:
    """Waiting for the server's process is part of an answer's time."""
    return [1000 * seconds for seconds in repeat(call, number=1, repeat=2)][1:]


def measure() -> Iterator[Row]:
    cv2.setNumThreads(1)
    budgeted = [within_budget(data) for data in BUDGETS_MS if data not in BRIEF_EPOCHS]
    runs = [answers.ours("flowers"), *budgeted, students.taught()]
    for kept in [*runs, *map(briefly_trained, BRIEF_EPOCHS)]:
        yield from rows_for(kept)
