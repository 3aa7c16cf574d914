"""Runs a bundle on samples as users have them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from functools import cached_property, partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from paddleline.console import warn
from paddleline.data.tensors import Tensors, concatenate, first_of, named, unstack
from paddleline.deploy.bundle import CARD_FILE, Bundle, open_bundle
from paddleline.deploy.part import Answer, Encoded, Run, inference_part
from paddleline.deploy.runtimes import RUNTIMES, open_runtime, usable_runtime
from paddleline.errors import BadInput
from paddleline.models.cpu_runtimes import CPU_RUNTIMES
from paddleline.models.runtime import RUNTIME
from paddleline.threads import available_cpus

BATCH_SIZE = 16

T = TypeVar("T")
Prediction = dict[str, Any]  # the task's answer, and `file`: None unless the sample was a path


class Predictor:
    """What a sample may be is the task's matter. A path and a file's bytes always are one."""

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        threads: int | None = None,
        runtime: str | None = None,
        gpu: int = 0,
    ) -> None:
        self.bundle = open_bundle(Path(bundle))
        self.info: Any = self.bundle.model
        self.part = inference_part(self.info.task).for_bundle(Path(bundle), self.bundle)
        self.threads = threads or available_cpus()
        self.runtime_name = runtime or usable_runtime(self.bundle)
        if not runtime and self.runtime_name != self.bundle.runtime:
            warn(_why_portable(self.bundle, bundle))
        self.runtime = open_runtime(self.runtime_name, Path(bundle), self.bundle, self.threads, gpu)
        self.folder = Path(bundle).absolute()
        self._destination: str | None = None

    def to(self, destination: str) -> Self:
        """A predictor that makes images of this domain or class, or with this attribute."""
        self.part.directed(b"", destination, self.info)  # so that a wrong name fails at once
        twin = copy(self)
        twin._destination = destination
        vars(twin).pop("_on_one_thread", None)
        return twin

    def predict(
        self, images: Any, top: int = 5, min_score: float | None = None, slices: int | None = None
    ) -> list[Prediction]:
        """A prediction for one sample, or for each of several.

        `min_score` replaces a detector's thresholds. For boxes and masks, `slices` is the side, in
        pixels, of the parts in which to take a large image.
        """
        predictions = []
        for result in self.stream(self.part.as_samples(images), top, min_score, slices):
            if isinstance(result, BadInput):
                raise result
            predictions.append(result)
        return predictions

    def stream(
        self,
        images: Iterable[Any],
        top: int = 5,
        min_score: float | None = None,
        slices: int | None = None,
    ) -> Iterator[Prediction | BadInput]:
        """Like `predict`, for any number of samples. A bad one yields its error in its place."""
        for is_footage, samples in groupby(images, self.part.is_footage):
            if is_footage:
                for source in samples:
                    yield from self.watch(source, min_score, slices)
            else:
                yield from self.one_each(samples, top, min_score, slices)

    def one_each(
        self,
        images: Iterable[Any],
        top: int = 5,
        min_score: float | None = None,
        slices: int | None = None,
    ) -> Iterator[Prediction | BadInput]:
        """Like `stream`, but each sample gets exactly one result."""
        if slices is not None:
            yield from (self._sliced(sample, slices, min_score) for sample in images)
            return

        def answered(runner: Predictor, batch: list[Any]) -> list[Prediction | BadInput]:
            outcomes = runner._encoded(batch)
            good = [outcome for outcome in outcomes if isinstance(outcome, Encoded)]
            answers = iter(runner.answers(runner.run(good), top, good, min_score) if good else ())
            return [
                outcome
                if isinstance(outcome, BadInput)
                else self.part.origin(sample) | next(answers)
                for sample, outcome in zip(batch, outcomes, strict=True)
            ]

        yield from chain.from_iterable(self._by_batch(answered, images))

    def watch(
        self,
        source: str | os.PathLike[str],
        min_score: float | None = None,
        slices: int | None = None,
        out: str | os.PathLike[str] | None = None,
    ) -> Iterator[Prediction | BadInput]:
        """For boxes and masks: a prediction for each frame of a video, a stream or a camera."""
        stream = partial(self.one_each, min_score=min_score, slices=slices)
        folder = None if out is None else Path(out)
        return self.part.watch(source, self.info, stream, slices is not None, folder)

    def outputs(self, samples: Iterable[Any], whole: bool = False) -> Tensors:
        """The model's raw outputs, for one sample or more. With `whole`, those that are scored."""

        def outputs_of(runner: Predictor, batch: list[Any]) -> Tensors:
            good = []
            for outcome in runner._encoded(batch):
                if isinstance(outcome, BadInput):
                    raise outcome
                good.append(outcome)
            own = runner.run(good)
            return self.part.whole_outputs(own, runner.finished(own, good)) if whole else own

        return concatenate(list(self._by_batch(outputs_of, samples)))

    def logits(self, images: Iterable[Any]) -> np.ndarray:
        """The first raw output alone."""
        return first_of(self.outputs(images))

    def encode(self, sample: Any, limit: int | None = None) -> Encoded:
        if self._destination:
            sample = self.part.directed(sample, self._destination, self.info)
        return self.part.encode(sample, self.info, limit)

    def view(self, image: Any, max_pixels: int | None = None) -> np.ndarray:
        """The first input that the model is given for a sample."""
        return first_of(self.encode(image, max_pixels).inputs)

    def run(self, samples: Sequence[Encoded]) -> Tensors:
        return self.runtime.run(self.info.preprocessing.batch([own.inputs for own in samples]))

    def finished(
        self, outputs: Tensors, samples: Sequence[Encoded], run: Run | None = None
    ) -> list[Any]:
        """Each sample's context, after any further runs that it takes."""
        if not self.info.whole_outputs:
            return [sample.context for sample in samples]
        run = run or self.run
        pairs = zip(unstack(outputs), samples, strict=True)
        return [self.part.finish(own, sample.context, self.info, run) for own, sample in pairs]

    def answers(
        self,
        logits: Tensors | np.ndarray,
        top: int = 5,
        samples: Sequence[Encoded] = (),
        min_score: float | None = None,
    ) -> list[Answer]:
        """From raw outputs. A task that maps answers back to the originals needs `samples`."""
        info = self._described(min_score)
        outputs = named(logits, info.outputs)
        return self.part.decode(outputs, self.finished(outputs, samples), info, top)

    def _described(self, min_score: float | None) -> Any:
        return self.info if min_score is None else self.part.with_min_score(self.info, min_score)

    def _sliced(self, sample: Any, side: int, min_score: float | None) -> Prediction | BadInput:
        try:
            answer = self.part.sliced(sample, self._described(min_score), side, self.run)
        except BadInput as error:
            return error
        return self.part.origin(sample) | answer

    def _by_batch(
        self, work: Callable[["Predictor", list[Any]], T], samples: Iterable[Any]
    ) -> Iterator[T]:
        """In order. Where there are enough batches, each core takes whole ones.

        That scales better than all cores sharing one, since decoding and the network then overlap.
        """
        remaining = iter(samples)
        size = self.info.preprocessing.affordable(BATCH_SIZE)
        batches = iter(lambda: list(islice(remaining, size)), [])
        is_shared = self.runtime_name in CPU_RUNTIMES and self.threads > 1
        enough = 2 * self.threads if is_shared else 0
        first = list(islice(batches, enough))
        if not enough or len(first) < enough:
            yield from (work(self, batch) for batch in chain(first, batches))
            return
        with ThreadPoolExecutor(self.threads) as pool:
            pending: deque[Future[T]] = deque()
            for batch in chain(first, batches):
                is_plain = all(map(_is_plain, batch))
                while len(pending) >= (enough if is_plain else 1):
                    yield pending.popleft().result()
                if is_plain:
                    pending.append(pool.submit(work, self._on_one_thread, batch))
                else:
                    yield work(self, batch)
            yield from (future.result() for future in pending)

    @cached_property
    def _on_one_thread(self) -> "Predictor":
        twin = copy(self)
        twin.threads = 1
        twin.runtime = open_runtime(
            self.runtime_name, self.folder, self.bundle, threads=1, callers=self.threads
        )
        return twin

    def _encoded(self, batch: list[Any]) -> list[Encoded | BadInput]:
        def encode(sample: Any) -> Encoded | BadInput:
            try:
                return self.encode(sample)
            except BadInput as error:
                return error

        # One lazy object may stand twice in a batch, and two threads must not load it.
        is_shared = len(set(map(id, batch))) < len(batch)
        if is_shared or min(len(batch), self.threads) == 1:
            return list(map(encode, batch))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(encode, batch))


def _why_portable(bundle: Bundle, folder: str | os.PathLike[str]) -> str:
    own = RUNTIMES.get(bundle.runtime)
    needs = own.needs if own else "a newer Paddleline"
    return (
        f"{os.fspath(folder)} was measured in {bundle.runtime}, which needs {needs}. It runs in "
        f"{RUNTIME} instead, which is slower. Its {CARD_FILE} has the scores of both."
    )


def _is_plain(sample: Any) -> bool:
    """Whether two threads can read it at once, which they cannot a lazy image."""
    return isinstance(sample, bytes | str | tuple | os.PathLike | np.ndarray)
