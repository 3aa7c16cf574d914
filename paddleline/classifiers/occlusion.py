"""Why a classifier answered as it did: hide a part of the sample, and see how the answer falls.

This needs nothing but the model's answers, so it works for any network, precision and runtime.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from paddleline.classifiers.data import ClassInfo
from paddleline.deploy.part import Answer, Encoded, Run

AT_ONCE = 16


def explained_classes(answer: Answer, info: ClassInfo) -> list[str]:
    """The best one or, where several may apply, all that do."""
    return [label["name"] for label in answer["labels"][: None if info.is_multi_label else 1]]


def falls(
    whole: Encoded, hidden: Iterable[Encoded], names: list[str], info: ClassInfo, run: Run
) -> np.ndarray:
    """A row for each of `hidden`, with the fall in each class's log-odds."""
    remaining = iter(hidden)
    size = info.preprocessing.affordable(AT_ONCE)
    batches = [[whole]], iter(lambda: list(islice(remaining, size)), [])
    logits = np.concatenate([run(batch)["logits"] for group in batches for batch in group])
    odds = np.stack([_log_odds(logits, info.classes.index(name), info) for name in names], axis=1)
    fallen: np.ndarray = odds[0] - odds[1:]
    return fallen


def _log_odds(logits: np.ndarray, id_: int, info: ClassInfo) -> np.ndarray:
    """Unlike a score, they still move where the model is very sure."""
    if info.is_multi_label:
        return logits[:, id_]
    odds: np.ndarray = logits[:, id_] - np.logaddexp.reduce(np.delete(logits, id_, 1), axis=1)
    return odds
