"""Which runtimes run a network clearly faster than the portable one does."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.measure.latency import Turn, take_turn, time_in_turns
from paddleline.models.runtime import RUNTIME, Runner

CLEARLY_FASTER = 1.1  # less is not worth a second runtime, and another timing may reverse it


class Graph(NamedTuple):
    open: Callable[..., Runner]  # by a runtime's name, and `threads`
    samples: Sequence[Tensors]  # batches of one, which the rounds take in turn

    def turn(self, runtime: str, threads: int) -> Turn:
        run = self.open(runtime, threads=threads).run
        return lambda number: take_turn(partial(run, self.samples[number % len(self.samples)]))


def faster_runtimes(graphs: Sequence[Graph], names: Collection[str], threads: int) -> list[str]:
    """The fastest first, by the geometric mean over the graphs."""
    turns: dict[str, list[Turn]] = {}
    for name in (name for name in names if name != RUNTIME):
        with suppress(RuntimeError):  # OpenVINO lacks some operations
            turns[name] = [graph.turn(name, threads) for graph in graphs]
    if not turns:
        return []
    portable = [graph.turn(RUNTIME, threads) for graph in graphs]
    times = time_in_turns([turn for own in (portable, *turns.values()) for turn in own], seconds=0)
    by_runtime = np.log(np.median(times, 2)).reshape(1 + len(turns), len(graphs), -1)
    gains = np.median(by_runtime[0] - by_runtime[1:], 2).mean(1)
    speedups = dict(zip(turns, np.exp(gains), strict=True))
    faster = [name for name in turns if speedups[name] >= CLEARLY_FASTER]
    return sorted(faster, key=speedups.__getitem__, reverse=True)
