"""The server under demanding clients

For five minutes, a server with 1,024 file descriptors meets all of these at once, each over and
over: 1,100 idle connections; a tensor with text among its numbers; 19 MB of empty lists; 256 PNGs
of 7,000 px; a caller that leaves during a long request; and two that never read their 10 MB
answers. Beside them, one client asks for its health and one posts a photo. The model is a random
MobileNetV3-small with 1,000 classes, at 64 px.
"""

import resource
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import requests

import paddleline
from benchmarks import demanding_clients as clients
from benchmarks.bench import Row, dataset, emptied
from paddleline.deploy.bundle import Bundle
from paddleline.models.export import export_model
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.vision.images.params import Preprocessing

FORMATS = {
    "Health checks": "{:,}",
    "The slowest, s": "{:.2f}",
    "Right answers": "{:,}",
    "503s": "{:,}",
    "Anything else": "{:,}",
    "Peak memory, MB": "{:.0f}",
}
LOSES = {
    "The slowest, s": lambda seconds: seconds > 1,
    "Anything else": bool,
    "Peak memory, MB": lambda megabytes: megabytes > 500,
}
SECONDS = 300


def random_bundle() -> Path:
    info = ImageClassifierInfo(
        architecture="mobilenetv3_small_100",
        task="classification",
        classes=[f"class {i}" for i in range(1000)],
        preprocessing=Preprocessing(size=64),
    )
    folder = emptied("limits")
    model = Classifier(info)
    model.set_weights(  # with fresh statistics its signal would fade, and all scores be alike
        {key: values / 4 for key, values in model.weights().items() if key.endswith("_variance")}
    )
    export_model(model, folder)
    Bundle(model=info).seal(folder)
    return folder


def demands(url: str) -> list[Callable[[], object]]:
    def idle() -> None:
        with ExitStack() as stack:
            for _ in range(1100):
                stack.enter_context(clients.connected(url))
            time.sleep(15)

    def leave_after(seconds: float, body: bytes) -> None:
        with clients.posting(url, body):
            time.sleep(seconds)

    refused = (clients.text_among_numbers(), clients.empty_lists(), clients.huge_images())
    return [
        idle,
        *(partial(requests.post, url + clients.INFER, body) for body in refused),
        partial(leave_after, 0.5, clients.slow_to_decode()),
        *[partial(leave_after, 15, clients.large_answer())] * 2,
    ]


def measure() -> Iterator[Row]:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    bundle = random_bundle()
    photo = min(dataset("flowers").glob("val/*/*.jpg")).read_bytes()
    expected = paddleline.load(bundle).predict(photo)[0]["labels"][0]
    command = ["prlimit", "--nofile=1024", "paddleline", "serve", str(bundle), "--port=0"]
    waits: list[float] = []
    outcomes: Counter[str] = Counter()

    def ask_for_health(url: str) -> None:
        started = time.perf_counter()
        requests.get(f"{url}/v2/health/ready").raise_for_status()
        waits.append(time.perf_counter() - started)

    def post_the_photo(url: str) -> None:
        reply = requests.post(f"{url}/predict", photo)
        best = reply.json()["labels"][0] if reply.ok else {"name": None}
        is_right = (
            best["name"] == expected["name"] and abs(best["score"] / expected["score"] - 1) < 1e-3
        )
        outcomes["right" if is_right else str(reply.status_code)] += 1

    def repeat(action: Callable[[], object], may_be_cut_off: bool) -> None:
        while time.monotonic() < deadline:
            try:
                action()
            except OSError:
                outcomes["cut off"] += not may_be_cut_off
            time.sleep(0.02)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            demanding = demands(url)
            ordinary = [partial(ask_for_health, url), partial(post_the_photo, url)]
            deadline = time.monotonic() + SECONDS
            with ThreadPoolExecutor(len(demanding) + len(ordinary)) as pool:
                runs = [pool.submit(repeat, own, own in demanding) for own in demanding + ordinary]
            for run in runs:
                run.result()
            status = Path(f"/proc/{server.pid}/status").read_text()
        finally:
            server.kill()
    right, shed = outcomes["right"], outcomes["503"]
    peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    figures = (len(waits), max(waits), right, shed, outcomes.total() - right - shed, peak)
    yield dict(zip(FORMATS, figures, strict=True))
