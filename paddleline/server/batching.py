"""Worker threads that decode and run whatever requests are waiting, as one batch.

A request never waits for company: batches grow only while the workers are busy. A long one takes
turns with the others, and ends early if its caller has gone.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Thread
from time import perf_counter
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors, concatenate, take
from paddleline.deploy.part import Encoded
from paddleline.deploy.predictor import Predictor
from paddleline.errors import BadInput, InputTooLarge
from paddleline.server.metrics import BATCH_IMAGES

LARGEST_SAMPLES = 4  # all of a request's samples may be this many times the limit of one
TURN_SECONDS = 0.1

Samples = Sequence[bytes | np.ndarray]  # never a path: a request must not name a file to open


class Inferred(NamedTuple):
    """For the samples of one request."""

    outputs: Tensors
    samples: list[Encoded]


@dataclass(eq=False)
class _Job:
    samples: Samples
    result: asyncio.Future[Inferred]
    encoded: list[Encoded] = field(default_factory=list)  # so far
    outputs: list[Tensors] = field(default_factory=list)
    error: Exception | None = None

    @property
    def is_over(self) -> bool:
        return bool(self.error) or len(self.encoded) == len(self.samples) or self.result.cancelled()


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

    def _work(self, predictor: Predictor) -> None:
        while jobs := self._take():
            try:
                self._take_turn(predictor, jobs)
            except Exception as error:  # the worker must outlive it, and the callers must hear
                for job in jobs:
                    job.error = error
            over = []
            for job in jobs:
                if job.is_over:
                    over.append(job)
                else:
                    self._jobs.put(job)
            if over:
                over[0].result.get_loop().call_soon_threadsafe(_settle, over)

    def _take(self) -> list[_Job]:
        """A fair share of what is waiting, so that no other worker idles."""
        taken = [self._jobs.get()]
        with suppress(Empty):
            for _ in range(min(self._batch - 1, self._jobs.qsize() // len(self._predictors))):
                taken.append(self._jobs.get_nowait())
        if None in taken:  # the signal to stop is for every worker
            self._jobs.put(None)
        return [job for job in taken if job]

    def _take_turn(self, predictor: Predictor, jobs: list[_Job]) -> None:
        """Run up to a batch of each job's next samples."""
        shares = [self._encode_some(predictor, job) for job in jobs]
        encoded = [sample for share in shares for sample in share]
        batches = []
        for start in range(0, len(encoded), self._batch):
            batch = encoded[start : start + self._batch]
            batches.append(predictor.run(batch))
            BATCH_IMAGES.observe(len(batch))
        outputs = concatenate(batches) if batches else {}
        start = 0
        for job, share in zip(jobs, shares, strict=True):
            job.outputs.append(take(outputs, slice(start, start + len(share))))
            contexts = predictor.finished(job.outputs[-1], share) if share else []
            job.encoded += [Encoded({}, context) for context in contexts]  # the inputs can go
            start += len(share)

    def _encode_some(self, predictor: Predictor, job: _Job) -> list[Encoded]:
        share: list[Encoded] = []
        deadline = perf_counter() + TURN_SECONDS
        try:
            if not job.encoded and len(job.samples) > LARGEST_SAMPLES:
                self._require_affordable(job.samples)
            for sample in job.samples[len(job.encoded) :][: self._batch]:
                if job.result.cancelled() or (share and perf_counter() > deadline):
                    break
                share.append(predictor.encode(sample, self._sample_limit))
        except BadInput as error:
            job.error = error
            return []
        return share

    def _require_affordable(self, samples: Samples) -> None:
        total = sum(map(self.predictor.part.declared_size, samples))
        if total > LARGEST_SAMPLES * self._sample_limit:
            noun = self.predictor.info.preprocessing.noun
            raise InputTooLarge(
                f"Together, the {noun}s are past {LARGEST_SAMPLES} times the limit of one. "
                "Send fewer at a time."
            )


def _settle(jobs: list[_Job]) -> None:
    for job in jobs:
        if job.result.cancelled():
            continue
        if job.error:
            job.result.set_exception(job.error)
        else:
            job.result.set_result(Inferred(concatenate(job.outputs), job.encoded))
