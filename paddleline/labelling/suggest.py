"""Runs a bundle on samples that it has not learned from, to choose among them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

from paddleline.console import console, progress, warn
from paddleline.data.pack import digest_of
from paddleline.data.tensors import Floats
from paddleline.deploy.part import Labelled
from paddleline.deploy.predictor import Predictor
from paddleline.deploy.seen import read_seen, short
from paddleline.errors import BadInput, UserError
from paddleline.labelling.choice import most_useful
from paddleline.models.features import feature_tensor, pooled
from paddleline.models.runtime import Runtime


class _Opinion(NamedTuple):
    sample: Any
    features: Floats
    doubt: float
    classes: list[str]


def suggested(
    predictor: Predictor, bundle: Path, samples: Sequence[Any], count: int
) -> list[Labelled]:
    """Each with its prediction. One that cannot be read is left out, with a warning."""
    noun = predictor.info.preprocessing.noun
    new = list(_unseen(predictor, bundle, samples))
    opinions = list(filter(None, _opinions(predictor, bundle, new)))
    if not opinions:
        raise UserError(f"There is no usable {noun} here that the model has not learned from.")
    console.print(f"{len(opinions):,} of the {len(samples):,} {noun}s are new and usable.")
    _, features, doubts, classes = zip(*opinions, strict=True)
    rows = most_useful(np.stack(features), np.array(doubts), classes, count)
    chosen = [opinions[row].sample for row in rows]
    return list(zip(chosen, predictor.predict(chosen), strict=True))


def _unseen(predictor: Predictor, bundle: Path, samples: Sequence[Any]) -> Iterator[Any]:
    """Of exact copies, only the first."""
    known = set(read_seen(predictor.bundle, bundle) or ())
    for sample in samples:
        try:
            digest = short(digest_of(predictor.part.as_file(sample)))
        except (BadInput, OSError) as error:
            warn(f"Left out: {error}")
            continue
        if digest not in known:
            known.add(digest)
            yield sample


def _opinions(predictor: Predictor, bundle: Path, samples: list[Any]) -> Iterator[_Opinion | None]:
    part, info = predictor.part, predictor.info
    model = onnx.load(predictor.bundle.intact(bundle))
    name = feature_tensor(model, info.preprocessing.example_inputs(1))
    model.graph.output.add(name=name)
    runtime = Runtime(model.SerializeToString(), threads=1)

    def opinion(sample: Any) -> _Opinion | None:
        try:
            encoded = predictor.encode(sample)
            outputs = runtime.run(predictor.info.preprocessing.batch([encoded.inputs]))
            features = pooled(outputs.pop(name))
            (answer,) = predictor.answers(outputs, 1, [encoded])
        except BadInput as error:
            warn(f"Left out: {error}")
            return None
        return _Opinion(
            sample, features, part.doubt(outputs, answer, info), part.classes_in(answer)
        )

    with (
        ThreadPoolExecutor(predictor.threads) as pool,
        progress("judging", len(samples)) as advance,
    ):
        for result in pool.map(opinion, samples):
            advance()
            yield result
