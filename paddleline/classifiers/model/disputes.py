"""Each sample is judged by a linear probe that was fitted without it.

A model that trained on a wrong label has learned it, and would only agree.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from paddleline.classifiers.data import MULTI_LABEL, multi_hot, padded_labels, softmax
from paddleline.classifiers.model.linear_probe import Ridge
from paddleline.data.cache import BaseCacheInfo
from paddleline.data.tensors import Floats
from paddleline.labels.doubts import Doubt, as_cell
from paddleline.labels.review import NamedSplit

LEAST_SAMPLES = 10
SAMPLES_PER_HEAD = 20_000  # more are shared out at random, which bounds the memory


class Claim(NamedTuple):
    """What the labels say of a sample, or of a part of one."""

    file: str
    split: str
    classes: Sequence[int]
    place: str = ""


def claims_of(splits: Mapping[str, NamedSplit]) -> list[Claim]:
    """For samples that have classes as a whole."""
    return [
        Claim(file, name, labels)
        for name, (samples, files) in splits.items()
        for file, labels in zip(files, samples.targets(range(len(files)))["labels"], strict=True)
    ]


def doubted(claims: Sequence[Claim], features: Floats, info: BaseCacheInfo) -> list[Doubt]:
    found = []
    order = np.random.default_rng(0).permutation(len(claims))
    for share in np.array_split(order, math.ceil(len(order) / SAMPLES_PER_HEAD)):
        own = [claims[index] for index in share]
        truth = multi_hot(padded_labels([claim.classes for claim in own]), len(info.classes))
        for row, suggested, confidence in _disputed(features[share], truth, info.task):
            label, answer = (
                as_cell(compress(info.classes, ids)) for ids in (truth[row], suggested)
            )
            file, split, _, place = own[row]
            found.append(Doubt(file, split, label, answer, confidence, place))
    return found


def _disputed(features: Floats, truth: Floats, task: str) -> Iterator[tuple[int, Floats, float]]:
    """Yield a row, the mask of the classes that the head gives it, and how sure that is."""
    if task.endswith(MULTI_LABEL):
        scores = Ridge(features).regression(truth).held_out.clip(0, 1)
        answers = scores > 0.5
        margins = 2 * np.abs(scores - truth).max(1) - 1
    else:
        scores = softmax(Ridge(features).classifier(truth).held_out)
        answers = scores.argmax(1, keepdims=True) == np.arange(scores.shape[1])
        margins = scores.max(1) - (scores * truth).sum(1)
    for row in np.flatnonzero(margins > 0).tolist():
        yield row, answers[row], float(margins[row])
