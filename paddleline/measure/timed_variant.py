"""A bundle in one runtime, timed in a process of its own.

That keeps its load time and its memory apart from the others', and contains a runtime's crash.
"""

import os
import resource
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from paddleline.data.cache import data_part
from paddleline.deploy.part import Encoded
from paddleline.deploy.predictor import Predictor
from paddleline.measure.latency import milliseconds, take_turn
from paddleline.measure.params import LatencyOf

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes
_Result = TypeVar("_Result")


class Times(NamedTuple):
    """Milliseconds, by round and run."""

    decoding: np.ndarray  # from a file's bytes to the model's inputs
    resizing: np.ndarray  # from a decoded sample to those
    answering: np.ndarray  # from those to the answer
    network: np.ndarray

    @classmethod
    def of_turns(cls, turns: np.ndarray) -> Self:
        return cls(*np.split(turns, [1, 2, 3], axis=1))

    def of(self, kind: LatencyOf) -> np.ndarray:
        if kind == "network":
            return self.network
        whole: np.ndarray = (self.decoding if kind == "file" else self.resizing) + self.answering
        return whole


class TimedVariant:
    """Starts its process in the background, and runs each measurement there. Call `load` first."""

    def __init__(self, bundle: Path, runtime: str, threads: int, files: list[Any]) -> None:
        self._pool = ProcessPoolExecutor(
            max_workers=1,
            mp_context=get_context("spawn"),
            initializer=_start_worker,
            initargs=(bundle, runtime, threads, files),
        )
        self.started = self._pool.submit(os.getpid)  # gives the process id, once it is running

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(wait=False)

    def load(self) -> float:
        """Milliseconds to the first answer, with the runtime's import unless it is the default."""
        return self._call(_Worker.load)

    def turn(self, number: int) -> list[float]:
        """Milliseconds on the sample that the round's number picks. `Times` names them."""
        return self._call(_Worker.turn, number)

    def peak_memory(self) -> int:
        """The most bytes that the process has had resident so far."""
        return self._call(_Worker.peak_memory)

    def throughput(self, threads: int, batch_sizes: Sequence[int], seconds: float) -> list[float]:
        """Samples per second for each batch size, each timed for `seconds`."""
        return self._call(_Worker.throughput, threads, batch_sizes, seconds)

    def _call(self, method: Callable[..., _Result], *arguments: object) -> _Result:
        return self._pool.submit(_call_worker, method, *arguments).result()


class _Worker:
    """The side of a `TimedVariant` that lives in its process."""

    def __init__(self, bundle: Path, runtime: str, threads: int, files: list[Any]) -> None:
        self._open = partial(Predictor, bundle, runtime=runtime)
        self._threads = threads
        self._files = files

    def load(self) -> float:
        started = perf_counter()
        self._predictor = self._open(self._threads)
        self._predictor.predict(self._files[:1])
        elapsed = perf_counter() - started
        self._samples = [self._predictor.encode(file).inputs for file in self._files]
        return elapsed * 1000

    def turn(self, number: int) -> list[float]:
        predictor, place = self._predictor, number % len(self._files)
        batch = predictor.info.preprocessing.batch([self._samples[place]])
        runs = take_turn(partial(predictor.runtime.run, batch))
        file = self._files[place]
        encoded: list[Encoded] = []
        decoding = milliseconds(lambda: encoded.append(predictor.encode(file)))
        answering = milliseconds(lambda: predictor.answers(predictor.run(encoded), samples=encoded))
        array = (
            data_part(predictor.info.task).as_array(file, predictor.info.preprocessing)
            if isinstance(file, bytes)
            else file
        )
        resizing = milliseconds(partial(predictor.encode, array))
        return [decoding, resizing, answering, *runs]

    def peak_memory(self) -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT

    def throughput(self, threads: int, batch_sizes: Sequence[int], seconds: float) -> list[float]:
        predictor = self._predictor if threads == self._threads else self._open(threads)
        rates = []
        for size in batch_sizes:
            samples = [self._samples[row % len(self._samples)] for row in range(size)]
            batch = predictor.info.preprocessing.batch(samples)
            call = partial(predictor.runtime.run, batch)
            call()  # the first call prepares for this shape
            times = [milliseconds(call)]
            while sum(times) < seconds * 1000:
                times.append(milliseconds(call))
            rates.append(size * 1000 / float(np.median(times)))
        return rates


_worker: _Worker  # set only in a variant's own process


def _start_worker(bundle: Path, runtime: str, threads: int, files: list[Any]) -> None:
    global _worker
    _worker = _Worker(bundle, runtime, threads, files)


def _call_worker(method: Callable[..., _Result], *arguments: object) -> _Result:
    return method(_worker, *arguments)
