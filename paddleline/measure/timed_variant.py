"""A bundle in one runtime, timed in a process of its own.

So its load time and its memory are its alone, and a runtime that crashes takes nothing with it.
"""

import os
import resource
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any, Self

import numpy as np

from paddleline.deploy.predictor import Predictor
from paddleline.measure.latency import milliseconds, take_turn

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


class Contender:
    """Its process starts at once, in the background. `load` is what takes time."""

    def __init__(self, bundle: Path, runtime: str, threads: int, files: list[bytes]) -> None:
        setup = bundle, runtime, threads, files
        self._pool = ProcessPoolExecutor(1, get_context("spawn"), _start, setup)
        self.started = self._pool.submit(os.getpid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown(wait=False)

    def ask(self, method: str, *arguments: object) -> Any:
        """Call a method of `_Subject` there."""
        return self._pool.submit(_answer, method, *arguments).result()


class _Subject:
    def __init__(self, bundle: Path, runtime: str, threads: int, files: list[bytes]) -> None:
        self._open = partial(Predictor, bundle, runtime=runtime)
        self._threads, self._files = threads, files

    def load(self) -> float:
        """Milliseconds to the first answer, with the runtime's import unless it is the default."""
        started = perf_counter()
        self._predictor = self._open(self._threads)
        self._predictor.predict(self._files[0])
        elapsed = perf_counter() - started
        self._views = np.stack([self._predictor.view(file) for file in self._files])
        return elapsed * 1000

    def turn(self, number: int) -> list[float]:
        image = self._views[number % len(self._views), None]
        return take_turn(partial(self._predictor.runtime, image))

    def end_to_end(self) -> float:
        """Milliseconds from a file's bytes to its labels."""
        calls = (partial(self._predictor.predict, file) for file in self._files)
        return float(np.median(list(map(milliseconds, calls))))

    def peak_memory(self) -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT

    def throughput(self, threads: int, batch_sizes: Sequence[int], seconds: float) -> list[float]:
        """Images per second, for each batch size."""
        runtime = (self._predictor if threads == self._threads else self._open(threads)).runtime
        rates = []
        for size in batch_sizes:
            call = partial(runtime, self._views[np.arange(size) % len(self._views)])
            times = [milliseconds(call), milliseconds(call)]  # the first prepares for this shape
            while sum(times[1:]) < seconds * 1000:
                times.append(milliseconds(call))
            rates.append(size * 1000 / float(np.median(times[1:])))
        return rates


_subject: _Subject


def _start(bundle: Path, runtime: str, threads: int, files: list[bytes]) -> None:
    global _subject
    _subject = _Subject(bundle, runtime, threads, files)


def _answer(method: str, *arguments: object) -> Any:
    return getattr(_subject, method)(*arguments)
