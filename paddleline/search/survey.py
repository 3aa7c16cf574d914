"""What each candidate costs on this machine: its latency, its size and the time to train it."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.config.preprocess import Preprocessing
from paddleline.config.train import TrainParams
from paddleline.deploy.runtime import Runtime
from paddleline.measure.latency import take_turn, time_in_turns
from paddleline.measure.training_speed import training_speed
from paddleline.search.graphs import PRECISIONS, at_size, graph_file

SECONDS = 5
RATE_SIZE = 96  # of the images on which training is timed


def survey(
    networks_dir: Path, networks: list[str], sizes: list[int], threads: int
) -> list[dict[str, Any]]:
    """All are timed in turns, in the deployment runtime."""
    rows, calls = [], []
    for network, size, precision in product(networks, sizes, PRECISIONS):
        graph = at_size(graph_file(networks_dir / network, precision), size).SerializeToString()
        image = np.random.default_rng(0).integers(256, size=(1, size, size, 3), dtype=np.uint8)
        calls.append(partial(Runtime(graph, threads), image))
        rows.append(
            {"network": network, "size": size, "precision": precision, "size_mb": len(graph) / 1e6}
        )
    times = time_in_turns([partial(_turn, call) for call in calls], SECONDS)
    return [
        row | {"latency_ms": float(np.median(own))} for row, own in zip(rows, times, strict=True)
    ]


def training_rates(networks: list[str]) -> dict[str, float]:
    """Pixels per second, of full training steps."""
    rules = Preprocessing(size=RATE_SIZE)
    return {
        name: RATE_SIZE**2 * training_speed(TrainParams(model=name, batch_size=32), rules, 0)
        for name in networks
    }


def _turn(call: partial[Any], _round: int) -> list[float]:
    return take_turn(call)
