"""A kit is a folder with the search's candidates, which the deployment install can time."""

from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median, median_low
from typing import Any

from paddleline.config.stored import Stored
from paddleline.config.timings import CandidateName, TimedCandidate, Timings
from paddleline.data.cache import BaseCacheInfo, data_part
from paddleline.errors import UserError
from paddleline.measure.fastest import Graph, faster_runtimes
from paddleline.measure.hardware import hardware
from paddleline.measure.latency import milliseconds, steady_latencies, time_in_turns
from paddleline.models.cpu_runtimes import CpuRuntime, can_run, open_graph
from paddleline.models.runtime import RUNTIME
from paddleline.threads import available_cpus

KIT_FILE = "kit.json"
SAMPLES_FOLDER = "samples"
SECONDS = 5
PASSES = 2  # over the samples, to time their decoding


class Kit(Stored):
    task: str
    data: dict[str, Any]  # the task's `CacheInfo`
    threads: int
    runtimes: list[CpuRuntime]  # those in which the workspace's machine can score a model
    candidates: list[CandidateName]


def graph_in(folder: Path, candidate: CandidateName) -> Path:
    return folder / f"{candidate.network}-{candidate.size}-{candidate.precision}.onnx"


def time_kit(folder: Path) -> Timings:
    """All candidates take turns, each precision in its fastest runtime."""
    kit = Kit.read(folder / KIT_FILE)
    data = data_part(kit.task).cache_info.model_validate(kit.data)
    threads = min(kit.threads, available_cpus())
    files = [file.read_bytes() for file in sorted((folder / SAMPLES_FOLDER).glob("[0-9]*"))]
    if not files or not all(graph_in(folder, own).is_file() for own in kit.candidates):
        raise UserError(f"{folder} lacks some of its files. Copy the whole folder again.")
    installed = list(filter(can_run, kit.runtimes))
    if not installed:
        raise UserError(f"{folder} is for {kit.runtimes[0]}, which this machine cannot run.")

    def graph(candidate: CandidateName) -> Graph:
        rules = data.preprocessing.at_size(candidate.size)
        opener = partial(open_graph, file=graph_in(folder, candidate), inputs=rules.inputs())
        return Graph(opener, [rules.example_inputs(1)])

    sizes = sorted({own.size for own in kit.candidates})
    typical = defaultdict(list)
    for own in kit.candidates:
        if own.size == median_low(sizes):
            typical[own.precision].append(graph(own))
    runtimes = {name: _fastest(graphs, installed, threads) for name, graphs in typical.items()}
    turns = [graph(own).turn(runtimes[own.precision], threads) for own in kit.candidates]
    latencies = steady_latencies(time_in_turns(turns, SECONDS)).tolist()
    return Timings(
        task=kit.task,
        hardware=hardware(),
        threads=threads,
        runtimes=runtimes,
        candidates=[
            TimedCandidate(**dict(own), network_ms=ms)
            for own, ms in zip(kit.candidates, latencies, strict=True)
        ],
        around_network_ms=_around_network(files, sizes, data),
    )


def _fastest(graphs: list[Graph], installed: list[CpuRuntime], threads: int) -> str:
    if len(installed) == 1:
        return installed[0]
    return next(iter(faster_runtimes(graphs, installed, threads)), RUNTIME)


def _around_network(
    files: list[bytes], sizes: list[int], data: BaseCacheInfo
) -> dict[str, dict[int, float]]:
    part = data_part(data.task)
    times: dict[str, dict[int, list[float]]] = {
        kind: defaultdict(list) for kind in ("file", "array")
    }
    arrays = [part.as_array(file, data.preprocessing) for file in files]
    samples = {"file": files, "array": arrays}
    # No sample follows itself, as it would then be in the processor's cache.
    for _, kind, size in product(range(PASSES), samples, sizes):
        for sample in samples[kind]:
            work = partial(part.around_network, sample, data.at_size(size))
            times[kind][size].append(milliseconds(work))
    return {kind: {size: median(own[size]) for size in sizes} for kind, own in times.items()}
