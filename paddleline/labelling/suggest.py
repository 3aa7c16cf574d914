"""Runs a bundle on samples that it has not learned from, to choose among them."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from paddleline.console import console, progress, warn
from paddleline.data.pack import digest_of
from paddleline.data.tensors import Floats
from paddleline.deploy.bundle import read_seen, short
from paddleline.deploy.part import Labelled
from paddleline.deploy.predictor import Predictor
from paddleline.errors import BadInput, UserError
from paddleline.models.features import feature_tensor, pooled
from paddleline.models.runtime import Runtime

DOUBT_POWER = 4
CANDIDATES_PER_CHOICE = 50
ITERATIONS = 20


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


def most_useful(
    features: np.ndarray, doubts: np.ndarray, classes: Sequence[Sequence[str]], count: int
) -> list[int]:
    """The rows that would teach most, the most doubtful first (after Prabhu et al., 2021).

    The samples are clustered by their features, with most weight on the doubtful ones and on those
    of rare classes. The one at the centre of each cluster is chosen, so no two are alike.
    `classes` are those that the model gave each.
    """
    frequency = Counter(name for own in classes for name in set(own))
    rarest = [min(map(frequency.__getitem__, own), default=len(classes)) for own in classes]
    weights = (doubts + 1e-3) ** DOUBT_POWER / np.sqrt(rarest)
    rows = np.argsort(-weights, kind="stable")[: CANDIDATES_PER_CHOICE * count]
    if len(rows) <= count:
        return list(rows.tolist())
    points = normalize(features[rows] - features.mean(0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # of equal samples
        clusters = KMeans(count, n_init=1, max_iter=ITERATIONS, random_state=0)
        clusters.fit(points, sample_weight=weights[rows])
    away = np.square(points - clusters.cluster_centers_[clusters.labels_]).sum(1)
    nearest_first = np.argsort(away, kind="stable")
    _, firsts = np.unique(clusters.labels_[nearest_first], return_index=True)
    central = nearest_first[firsts]
    spare = np.setdiff1d(np.arange(len(rows)), central)[: count - len(central)]
    return list(rows[np.sort([*central, *spare])].tolist())
