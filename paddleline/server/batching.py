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

from paddleline.data.decode import ImageError
from paddleline.deploy.predictor import Predictor
from paddleline.deploy.server.metrics import BATCH_IMAGES
from paddleline.tasks.task import Floats

Images = Sequence[bytes | np.ndarray]  # never a path: a request must not name a file to open


class _Job(NamedTuple):
    images: Images
    result: asyncio.Future[Floats]


class Batcher:
    def __init__(self, predictors: list[Predictor], batch: int, max_pixels: int) -> None:
        self.predictor = predictors[0]
        self._predictors, self._batch, self._max_pixels = predictors, batch, max_pixels
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()  # the gate bounds its length
        size = self.predictor.info.preprocessing.size
        warmed = [
            predictor.runtime(np.zeros((1, size, size, 3), np.uint8)) for predictor in predictors
        ]
        self.outputs: int = warmed[0].shape[1]

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [Thread(target=self._work, args=(p,), daemon=True) for p in self._predictors]
        for thread in threads:
            thread.start()
        yield
        self._jobs.put(None)
        for thread in threads:
            thread.join()

    async def logits(self, images: Images) -> Floats:
        self._jobs.put(job := _Job(images, asyncio.get_running_loop().create_future()))
        return await job.result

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

    def _run(self, predictor: Predictor, jobs: list[_Job]) -> list[Floats | Exception]:
        views: list[np.ndarray] = []
        places: list[slice | Exception] = []
        for job in jobs:
            try:
                views += [predictor.view(image, self._max_pixels) for image in job.images]
                places.append(slice(len(views) - len(job.images), len(views)))
            except ImageError as error:
                places.append(error)
        outputs = [np.empty((0, self.outputs), np.float32)]
        for start in range(0, len(views), self._batch):
            outputs.append(predictor.runtime(np.stack(views[start : start + self._batch])))
            BATCH_IMAGES.observe(len(outputs[-1]))
        logits = np.concatenate(outputs)
        return [logits[place] if isinstance(place, slice) else place for place in places]


def _settle(jobs: list[_Job], outcomes: list[Floats | Exception]) -> None:
    for (_, result), outcome in zip(jobs, outcomes, strict=True):
        if result.cancelled():
            continue
        if isinstance(outcome, Exception):
            result.set_exception(outcome)
        else:
            result.set_result(outcome)
