"""The server under wrk, against offline prediction and a hand-written threaded handler, in turns.

uv run python benchmarks/serving.py BUNDLE PHOTO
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

HERE = Path(__file__).parent
ROUNDS, SECONDS = 3, 6
CONNECTIONS, OVERLOAD = 64, 900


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
    model, started, count = paddleline.load(bundle), time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < SECONDS:
        count += len(model.predict([Path(photo).read_bytes() for _ in range(128)]))
    return count / elapsed


def main(bundle: str, photo: str) -> None:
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
        rate, share, flooded, refused, p99, growth = map(median, zip(*rounds, strict=True))
        print(
            f"{name}: {rate:,.0f} images/s, {share:.0%} of offline. Overloaded: {flooded:,.0f} "
            f"images/s, {refused:,.0f} refusals/s, p99 {p99:,.0f} ms, memory {growth:+.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
