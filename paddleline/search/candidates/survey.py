"""What each candidate costs on this machine: its latency, its size and the time to train it."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from paddleline.data.cache import BaseCacheInfo
from paddleline.data.tensors import Tensors
from paddleline.measure.latency import Turn, steady_latencies, take_turn, time_in_turns
from paddleline.models.runtime import Runtime
from paddleline.search.candidates.graphs import PRECISIONS
from paddleline.search.candidates.part import search_part

SECONDS = 5


def survey(
    networks_dir: Path, networks: list[str], sizes: list[int], threads: int, data: BaseCacheInfo
) -> list[dict[str, Any]]:
    """All are timed in turns, in the deployment runtime."""
    part = search_part(data.task)
    rows: list[dict[str, Any]] = []
    turns = []
    for network, size, precision in product(networks, sizes, PRECISIONS):
        rules = data.preprocessing.at_size(size)
        graph = part.graph(networks_dir / network, precision, rules)
        turns.append(_turn_of(Runtime(graph, threads), rules.example_inputs(1)))
        rows.append(
            {"network": network, "size": size, "precision": precision, "size_mb": len(graph) / 1e6}
        )
    for row, latency in zip(rows, steady_latencies(time_in_turns(turns, SECONDS)), strict=True):
        rules = data.preprocessing.at_size(row["size"])
        row["latency_ms"] = float(latency)
        row["samples_per_second"] = part.training_speed(row["network"], rules)
    return rows


def _turn_of(runtime: Runtime, inputs: Tensors) -> Turn:
    return lambda _round: take_turn(partial(runtime.run, inputs))
