"""Batches of uint8 NHWC images, made ahead of time on threads.

Every image's randomness comes from the seed, the epoch and its place in it, so batches are the
same at any number of workers and processes. Threads suffice because OpenCV releases the GIL.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from random import Random
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from paddleline.config.fit import FitParams
from paddleline.config.preprocess import Preprocessing
from paddleline.data import samplers
from paddleline.data.cache import PackedSplit
from paddleline.data.mixing import mix_batch
from paddleline.data.transforms import training_view
from paddleline.tasks.task import Floats, Labels

Job = TypeVar("Job")
Result = TypeVar("Result")
Batch = tuple[NDArray[np.uint8] | Floats, Floats]  # float pixels only after mixing


@dataclass(frozen=True)
class TrainingLoader:
    data: PackedSplit
    rules: Preprocessing
    params: FitParams
    to_targets: Callable[[Labels], Floats]
    workers: int
    shard: tuple[int, int] = (0, 1)  # this process's part of every batch, and the number of parts

    def __len__(self) -> int:
        return samplers.steps_per_epoch(len(self.data), self.params.batch_size)

    def epoch(self, epoch: int) -> Iterator[Batch]:
        part, parts = self.shard

        def make(job: tuple[int, samplers.Rows]) -> Batch:
            step, rows = job
            random = np.random.default_rng([self.params.seed, epoch, 1, step])
            seeds = random.integers(2**63, size=len(rows))
            rows, seeds = (np.array_split(whole, parts)[part] for whole in (rows, seeds))
            images = np.empty((len(rows), self.rules.size, self.rules.size, 3), np.uint8)
            for i, seed in enumerate(seeds.tolist()):
                image = self.data.image(rows[i])
                images[i] = training_view(image, self.rules, self.params.augment, Random(seed))
            targets = self.to_targets(self.data.labels[rows])
            if self.data.hints is not None:  # as further columns, so that they are mixed alike
                targets = np.concatenate([targets, self.data.hints[rows]], axis=1)
            return mix_batch(images, targets, self.params.augment, random)

        return _prefetch(make, enumerate(self._sample(epoch)), self.workers)

    def _sample(self, epoch: int) -> list[samplers.Rows]:
        random = np.random.default_rng([self.params.seed, epoch, 0])
        classes, size = self.data.labels[:, 0], self.params.batch_size
        if self.params.sampler == "balanced":
            return samplers.class_balanced(classes, size, random)
        if self.params.sampler == "pk":
            return samplers.p_by_k(classes, size, self.params.images_per_class, random)
        return samplers.shuffled(len(classes), size, random)


def _prefetch(make: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[Result]] = deque()
        for job in jobs:
            ahead.append(pool.submit(make, job))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
