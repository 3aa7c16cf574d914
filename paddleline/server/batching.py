"""Worker threads that decode and run whatever requests are waiting, as one batch.

A request never waits for company: batches grow only while the workers are busy. One with many
samples takes turns with the others. One with a long sample, such as a whole film, gets a thread
of its own, and shares the model. Either ends early if its caller has gone.
"""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from time import perf_counter
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors, concatenate, take
from paddleline.deploy.part import Encoded
from paddleline.deploy.predictor import Predictor
from paddleline.errors import BadInput, InputTooLarge
from paddleline.pacing import check_in, listening
from paddleline.server.metrics import BATCH_IMAGES, ModelMetrics

LARGEST_SAMPLES = 4  # all of a request's samples may be this many times the limit of one
TURN_SECONDS = 0.1
MOST_LONG_JOBS = 32  # at once. Further ones wait.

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
    done: float | None = None  # the share of its current sample, if that is long

    @property
    def is_over(self) -> bool:
        return bool(self.error) or len(self.encoded) == len(self.samples) or self.result.cancelled()


class _Interrupted(Exception):
    pass


class Batcher:
    def __init__(self, predictors: list[Predictor], batch: int, max_pixels: int) -> None:
        """`max_pixels` is the limit on one sample's size, which the task counts in its own unit."""
        self.predictor = predictors[0]
        self._predictors = predictors
        self._locks = {predictor: Lock() for predictor in predictors}
        self._batch = batch
        self._sample_limit = max_pixels
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()  # the gate bounds its length
        self._long_jobs = ThreadPoolExecutor(MOST_LONG_JOBS)
        self._by_id: dict[str | None, _Job] = {}
        self.metrics = ModelMetrics(self.predictor)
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
        self._long_jobs.shutdown()

    async def infer(self, samples: Samples, request_id: str | None = None) -> Inferred:
        job = _Job(samples, asyncio.get_running_loop().create_future())
        self._by_id[request_id] = job
        self._jobs.put(job)
        try:
            return await job.result
        finally:
            self._by_id.pop(request_id, None)

    def progress(self, request_id: str) -> float | None:
        """Raises `KeyError` if no such request is in hand."""
        return self._by_id[request_id].done

    def _work(self, predictor: Predictor) -> None:
        while jobs := self._take():
            long: list[_Job] = []
            try:
                self._take_turn(predictor, jobs, long)
            except Exception as error:  # the worker must outlive it, and the callers must hear
                for job in jobs:
                    job.error = error
            for job in jobs:
                if job.is_over:
                    job.result.get_loop().call_soon_threadsafe(_settle, job)
                elif job in long:
                    self._long_jobs.submit(self._work_alone, predictor, job)
                else:
                    self._jobs.put(job)

    def _work_alone(self, predictor: Predictor, job: _Job) -> None:
        def note(done: float | None) -> None:
            if job.result.cancelled():
                raise _Interrupted
            job.done = job.done if done is None else min(done, 1)

        try:
            with listening(note):
                for sample in job.samples[len(job.encoded) :]:
                    share = [predictor.encode(sample, self._sample_limit)]
                    self._finish(predictor, job, share, self._run(predictor, share))
        except Exception as error:
            job.error = error
        job.result.get_loop().call_soon_threadsafe(_settle, job)

    def _take(self) -> list[_Job]:
        """A fair share of what is waiting, so that no other worker idles."""
        taken = [self._jobs.get()]
        with suppress(Empty):
            for _ in range(min(self._batch - 1, self._jobs.qsize() // len(self._predictors))):
                taken.append(self._jobs.get_nowait())
        if None in taken:  # the signal to stop is for every worker
            self._jobs.put(None)
        return [job for job in taken if job]

    def _take_turn(self, predictor: Predictor, jobs: list[_Job], long: list[_Job]) -> None:
        """Run up to a batch of each job's next samples. Those that take too long go to `long`."""
        shares: dict[_Job, list[Encoded]] = {}
        for job in jobs:
            with _within_a_turn(job, long):
                shares[job] = self._encode_some(predictor, job)
        encoded = [sample for share in shares.values() for sample in share]
        starts = range(0, len(encoded), self._batch)
        batches = [self._run(predictor, encoded[start : start + self._batch]) for start in starts]
        outputs = concatenate(batches) if batches else {}
        end = 0
        for job, share in shares.items():
            end += len(share)
            if share:
                with _within_a_turn(job, long):
                    self._finish(predictor, job, share, take(outputs, slice(end - len(share), end)))

    def _encode_some(self, predictor: Predictor, job: _Job) -> list[Encoded]:
        share: list[Encoded] = []
        deadline = perf_counter() + TURN_SECONDS / 2
        if not job.encoded and len(job.samples) > LARGEST_SAMPLES:
            self._require_affordable(job.samples)
        for sample in job.samples[len(job.encoded) :][: self._batch]:
            if job.result.cancelled() or (share and perf_counter() > deadline):
                break
            share.append(predictor.encode(sample, self._sample_limit))
        return share

    def _run(self, predictor: Predictor, batch: Sequence[Encoded]) -> Tensors:
        check_in()
        BATCH_IMAGES.observe(len(batch))
        with self._locks[predictor]:
            return predictor.run(batch)

    def _finish(
        self, predictor: Predictor, job: _Job, share: list[Encoded], outputs: Tensors
    ) -> None:
        contexts = predictor.finished(outputs, share, partial(self._run, predictor))
        job.outputs.append(outputs)
        job.encoded += [Encoded({}, context) for context in contexts]  # the inputs can go
        for sample in share:
            self.metrics.saw(sample.inputs)

    def _require_affordable(self, samples: Samples) -> None:
        total = sum(map(self.predictor.part.declared_size, samples))
        if total > LARGEST_SAMPLES * self._sample_limit:
            noun = self.predictor.info.preprocessing.noun
            raise InputTooLarge(
                f"Together, the {noun}s are past {LARGEST_SAMPLES} times the limit of one. "
                "Send fewer at a time."
            )


@contextmanager
def _within_a_turn(job: _Job, long: list[_Job]) -> Iterator[None]:
    """Work that checks in after the turn's end is dropped, to be begun again on its own thread."""
    deadline = perf_counter() + TURN_SECONDS

    def require_time(_: float | None) -> None:
        if perf_counter() > deadline:
            raise _Interrupted

    try:
        with listening(require_time):
            yield
    except _Interrupted:
        long.append(job)
    except BadInput as error:
        job.error = error


def _settle(job: _Job) -> None:
    if job.result.cancelled():
        return
    if job.error:
        job.result.set_exception(job.error)
    else:
        job.result.set_result(Inferred(concatenate(job.outputs), job.encoded))
