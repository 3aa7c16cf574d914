"""Training batches, made ahead of time on threads.

Every sample's randomness comes from the seed, the epoch and its place in it, so batches are the
same at any number of workers and processes. Threads suffice where decoding releases the GIL.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from random import Random
from typing import TypeVar

import numpy as np

from paddleline.data.cache import BaseSplit, Batch
from paddleline.data.params import BasePreprocessing, BatchParams
from paddleline.data.samplers import Rows, steps_per_epoch

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Loader:
    data: BaseSplit
    rules: BasePreprocessing
    params: BatchParams
    workers: int
    shard: tuple[int, int] = (0, 1)  # this process's part of every batch, and the number of parts

    def __len__(self) -> int:
        return steps_per_epoch(len(self.data), self.params.batch_size)

    def epoch(self, epoch: int) -> Iterator[Batch]:
        random = np.random.default_rng([self.params.seed, epoch, 0])
        steps = enumerate(self.data.epoch_rows(self.params, random))
        return _prefetch(lambda step: self._batch(epoch, *step), steps, self.workers)

    def _batch(self, epoch: int, step: int, rows: Rows) -> Batch:
        random = np.random.default_rng([self.params.seed, epoch, 1, step])
        seeds = random.integers(2**63, size=len(rows))
        part, parts = self.shard
        own_rows = np.array_split(rows, parts)[part].tolist()
        own_seeds = np.array_split(seeds, parts)[part].tolist()
        examples = [
            self.data.training_example(row, self.rules, self.params, Random(seed))
            for row, seed in zip(own_rows, own_seeds, strict=True)
        ]
        return self.data.collate(examples, self.params, random)


def _prefetch(make: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[Result]] = deque()
        for job in jobs:
            ahead.append(pool.submit(make, job))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
