"""What each candidate costs on this machine: its latency, its size and the time to train it."""

from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from paddleline.data.cache import BaseCacheInfo, data_part
from paddleline.data.tensors import Tensors
from paddleline.measure.latency import (
    Turn,
    milliseconds,
    steady_latencies,
    take_turn,
    time_in_turns,
)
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


def around_network(files: list[bytes], sizes: list[int], data: BaseCacheInfo) -> dict[str, Any]:
    """By kind of latency and by size: the milliseconds of an answer, apart from its network."""
    part = search_part(data.task)
    times: dict[str, dict[int, list[float]]] = {
        kind: defaultdict(list) for kind in ("file", "array")
    }
    for file in files:
        samples = {"file": file, "array": data_part(data.task).as_array(file, data.preprocessing)}
        for (kind, sample), size in product(samples.items(), sizes):
            at_size = data.model_copy(update={"preprocessing": data.preprocessing.at_size(size)})
            work = partial(part.around_network, sample, at_size)
            times[kind][size].append(min(milliseconds(work), milliseconds(work)))
    return {kind: {size: median(own[size]) for size in sizes} for kind, own in times.items()}


def _turn_of(runtime: Runtime, inputs: Tensors) -> Turn:
    return lambda _round: take_turn(partial(runtime.run, inputs))
