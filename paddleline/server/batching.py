"""Worker threads that decode and run whatever requests are waiting, as one batch.

A request never waits for company: batches grow only while the workers are busy.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors, concatenate, first_of, take
from paddleline.deploy.part import Encoded
from paddleline.deploy.predictor import Predictor
from paddleline.errors import BadInput
from paddleline.server.metrics import BATCH_IMAGES

Samples = Sequence[bytes | np.ndarray]  # never a path: a request must not name a file to open


class Inferred(NamedTuple):
    """For the samples of one request."""

    outputs: Tensors
    samples: list[Encoded]


class _Job(NamedTuple):
    samples: Samples
    result: asyncio.Future[Inferred]


class Batcher:
    def __init__(self, predictors: list[Predictor], batch: int, max_pixels: int) -> None:
        """`max_pixels` is the limit on one sample's size, which the task counts in its own unit."""
        self.predictor = predictors[0]
        self._predictors = predictors
        self._batch = batch
        self._sample_limit = max_pixels
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()  # the gate bounds its length
        example = self.predictor.info.preprocessing.example_inputs(1)
        warmed = [predictor.runtime.run(example) for predictor in predictors]
        self.example_outputs = warmed[0]

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [Thread(target=self._work, args=(p,), daemon=True) for p in self._predictors]
        for thread in threads:
            thread.start()
        yield
        self._jobs.put(None)
        for thread in threads:
            thread.join()

    async def infer(self, samples: Samples) -> Inferred:
        job = _Job(samples, asyncio.get_running_loop().create_future())
        self._jobs.put(job)
        return await job.result

    async def logits(self, images: Samples) -> np.ndarray:
        """The first raw output alone."""
        return first_of((await self.infer(images)).outputs)

    def _work(self, predictor: Predictor) -> None:
        while jobs := self._take():
            try:
                outcomes = self._run(predictor, jobs)
            except Exception as error:  # the worker must outlive it, and the callers must hear
                outcomes = [error] * len(jobs)
            jobs[0].result.get_loop().call_soon_threadsafe(_settle, jobs, outcomes)

    def _take(self) -> list[_Job]:
        """A fair share of what is waiting, so that no other worker idles."""
        taken = [self._jobs.get()]
        with suppress(Empty):
            for _ in range(min(self._batch - 1, self._jobs.qsize() // len(self._predictors))):
                taken.append(self._jobs.get_nowait())
        if None in taken:  # the signal to stop is for every worker
            self._jobs.put(None)
        return [job for job in taken if job]

    def _run(self, predictor: Predictor, jobs: list[_Job]) -> list[Inferred | Exception]:
        encoded: list[Encoded] = []
        places: list[slice | Exception] = []
        for job in jobs:
            try:
                encoded += [predictor.encode(sample, self._sample_limit) for sample in job.samples]
                places.append(slice(len(encoded) - len(job.samples), len(encoded)))
            except BadInput as error:
                places.append(error)
        batches = []
        for start in range(0, len(encoded), self._batch):
            batch = encoded[start : start + self._batch]
            batches.append(predictor.run(batch))
            BATCH_IMAGES.observe(len(batch))
        outputs = concatenate(batches) if batches else {}
        return [
            Inferred(take(outputs, place), encoded[place]) if isinstance(place, slice) else place
            for place in places
        ]


def _settle(jobs: list[_Job], outcomes: list[Inferred | Exception]) -> None:
    for (_, result), outcome in zip(jobs, outcomes, strict=True):
        if result.cancelled():
            continue
        if isinstance(outcome, Exception):
            result.set_exception(outcome)
        else:
            result.set_result(outcome)
