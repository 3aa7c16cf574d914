"""Runs a bundle on samples as users have them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors, concatenate, first_of, named, stack, unstack
from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.part import Answer, Encoded, inference_part
from paddleline.deploy.runtimes import open_runtime
from paddleline.errors import BadInput
from paddleline.models.runtime import RUNTIME
from paddleline.threads import available_cpus

BATCH_SIZE = 16

Prediction = dict[str, Any]  # the task's answer, and `file`: None unless the sample was a path


class Predictor:
    """What a sample may be is the task's matter. A path and a file's bytes always are one."""

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        threads: int | None = None,
        runtime: str = RUNTIME,
        gpu: int = 0,
    ) -> None:
        self.bundle = open_bundle(Path(bundle))
        self.info: Any = self.bundle.model
        self.part = inference_part(self.info.task)
        self.threads = threads or available_cpus()
        self.runtime = open_runtime(runtime, Path(bundle), self.bundle, self.threads, gpu)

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
        if slices is not None:
            yield from (self._sliced(sample, slices, min_score) for sample in images)
            return
        for batch, outcomes in self._batches(images):
            good = [outcome for outcome in outcomes if isinstance(outcome, Encoded)]
            answers = iter(self.answers(self.run(good), top, good, min_score) if good else ())
            for sample, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, BadInput):
                    yield outcome
                else:
                    yield self.part.origin(sample) | next(answers)

    def outputs(self, samples: Iterable[Any], whole: bool = False) -> Tensors:
        """The model's raw outputs, for one sample or more. With `whole`, those that are scored."""
        batches = []
        for _, outcomes in self._batches(samples):
            good = []
            for outcome in outcomes:
                if isinstance(outcome, BadInput):
                    raise outcome
                good.append(outcome)
            own = self.run(good)
            batches.append(self.part.whole_outputs(own, self.finished(own, good)) if whole else own)
        return concatenate(batches)

    def logits(self, images: Iterable[Any]) -> np.ndarray:
        """The first raw output alone."""
        return first_of(self.outputs(images))

    def encode(self, sample: Any, limit: int | None = None) -> Encoded:
        return self.part.encode(sample, self.info, limit)

    def view(self, image: Any, max_pixels: int | None = None) -> np.ndarray:
        """The first input that the model is given for a sample."""
        return first_of(self.encode(image, max_pixels).inputs)

    def run(self, samples: Sequence[Encoded]) -> Tensors:
        return self.runtime.run(stack([sample.inputs for sample in samples]))

    def finished(self, outputs: Tensors, samples: Sequence[Encoded]) -> list[Any]:
        """Each sample's context, after any further runs that it takes."""
        if not self.info.whole_outputs:
            return [sample.context for sample in samples]
        pairs = zip(unstack(outputs), samples, strict=True)
        return [self.part.finish(own, sample.context, self.info, self.run) for own, sample in pairs]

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

    def _batches(
        self, samples: Iterable[Any]
    ) -> Iterator[tuple[list[Any], list[Encoded | BadInput]]]:
        def encode(sample: Any) -> Encoded | BadInput:
            try:
                return self.encode(sample)
            except BadInput as error:
                return error

        remaining = iter(samples)
        with ThreadPoolExecutor(self.threads) as pool:
            while batch := list(islice(remaining, self.info.preprocessing.affordable(BATCH_SIZE))):
                # One lazy object may stand twice in a batch, and two threads must not load it.
                is_shared = len(set(map(id, batch))) < len(batch)
                each = map if is_shared or len(batch) == 1 else pool.map
                yield batch, list(each(encode, batch))
