"""The server under load

wrk posts one photo over loopback, from the same cores, to flowers' `base-int8`: on 64 connections,
then on 900 that offer over ten times the capacity. The peer is the threaded FastAPI handler that
one would write by hand. Offline is `predict` on the same photo. Medians of three rounds, in turns.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil

import paddleline
from benchmarks.bench import HERE, Row, dataset, finished_flowers

FORMATS = {
    "Images/s": "{:,.0f}",
    "Of offline": "{:.0%}",
    "Overloaded: images/s": "{:,.0f}",
    "Refusals/s": "{:,.0f}",
    "p99, ms": "{:,.0f}",
    "Memory growth, MB": "{:+.0f}",
}
ROUNDS = 3
SECONDS = 6
CONNECTIONS = 64
OVERLOAD = 900


@contextmanager
def started(*command: str) -> Iterator[tuple[int, psutil.Popen]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with psutil.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            while not any(c.status == "LISTEN" for c in server.net_connections()):
                time.sleep(0.1)
            time.sleep(0.5)
            yield port, server
        finally:
            server.kill()


def load(port: int, photo: str, connections: int, pause_ms: float = 0) -> list[float]:
    """Answers and refusals per second, and the p99 in milliseconds."""
    options = [
        "-t1",
        f"-c{connections}",
        f"-d{SECONDS}",
        "--timeout=30",
        f"-s{HERE / 'serving.lua'}",
    ]
    command = ["wrk", *options, f"http://127.0.0.1:{port}/predict", "--", photo]
    printed = subprocess.check_output(command, env=os.environ | {"PAUSE_MS": str(round(pause_ms))})
    return [float(word) for word in printed.splitlines()[-1].split()]


def offline_rate(bundle: str, photo: str) -> float:
    model = paddleline.load(bundle)
    started = time.perf_counter()
    count = 0
    while (elapsed := time.perf_counter() - started) < SECONDS:
        count += len(model.predict([Path(photo).read_bytes() for _ in range(128)]))
    return count / elapsed


def measure() -> Iterator[Row]:
    bundle = str(finished_flowers().folder / "results/export/base-int8")
    photo = str(min(dataset("flowers").glob("val/*/*.jpg")))
    servers = {
        "paddleline serve": ("paddleline", "serve", bundle, "--port"),
        "threaded handler": (sys.executable, str(HERE / "peers/threaded_server.py"), bundle),
    }
    rows: dict[str, list[list[float]]] = {name: [] for name in servers}
    for _ in range(ROUNDS):
        offline = offline_rate(bundle, photo)
        for name, command in servers.items():
            with started(*command) as (port, server):
                rate = load(port, photo, CONNECTIONS)[0]
                before = server.memory_info().rss
                # The pause at which the refused connections offer ten times the capacity.
                flooded, refused, p99 = load(
                    port, photo, OVERLOAD, 1000 * OVERLOAD / (12 * offline)
                )
                growth = (server.memory_info().rss - before) / 1e6
            rows[name].append([rate, rate / offline, flooded, refused, p99, growth])
    for name, rounds in rows.items():
        medians = map(median, zip(*rounds, strict=True))
        yield {"Server": name, **dict(zip(FORMATS, medians, strict=True))}
