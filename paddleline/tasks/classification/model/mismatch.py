"""Checks a finished classifier against the labels, as its file says nothing of order or input."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import binom

from paddleline.classifiers.data import NO_LABEL
from paddleline.data.cache import Cache
from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.vision.images.params import Preprocessing

IMAGES = 128
IMAGES_PER_CLASS = 4  # where that makes more, up to the next
MOST_IMAGES = 1000
FIRST_IMAGES = 32  # on which the other readings are ranked
BATCH_SIZE = 16
LUCK = 0.005  # the chance that a rival reading wins by as much, though it is no better
LEAST_GAIN = 0.05
_IMAGENET = (0.485, 0.456, 0.406)
_RAW = (0.00392157,) * 3  # a std that leaves pixels from 0 to 255
_NORMALIZATIONS = (
    (_IMAGENET, (0.229, 0.224, 0.225)),
    ((0.5,) * 3, (0.5,) * 3),
    ((0,) * 3, (1,) * 3),
    ((0,) * 3, _RAW),
    (_IMAGENET, _RAW),
)

# The model with some preprocessing: from batches of views to batches of logits.
Classify = Callable[[Preprocessing, Iterable[np.ndarray]], Iterable[np.ndarray]]


class _Reading(NamedTuple):
    remedy: str
    rules: Preprocessing
    is_bgr: bool = False


def require_match(name: str, classify: Classify, data: Cache) -> None:
    """Raises if another order of outputs, or other preprocessing, fits the labels better."""
    split = data.train if len(data.train) else data.val
    classes, rules = data.info.classes, data.info.preprocessing
    has_one = np.flatnonzero((split.labels != NO_LABEL).sum(1) == 1)
    count = min(max(IMAGES, IMAGES_PER_CLASS * len(classes)), MOST_IMAGES)
    rows = np.random.default_rng(0).permutation(has_one)[:count].tolist()
    if not rows:
        return
    labels = split.labels[rows, 0]

    def answers(own: Preprocessing, is_bgr: bool, count: int) -> np.ndarray:
        batches = split.evaluation_batches(own, BATCH_SIZE, rows[:count])
        step = -1 if is_bgr else 1
        logits = classify(own, (views[..., ::step].copy() for views in batches))
        return np.concatenate([batch.argmax(1) for batch in logits])

    def hits(reading: _Reading, count: int) -> np.ndarray:
        """In the better of two orders, as both may be wrong."""
        found = answers(reading.rules, reading.is_bgr, count)
        return max(found == labels[:count], _reordered(found, labels[:count]), key=np.sum)

    given = answers(rules, False, count)
    is_right = given == labels
    _require_order(name, given, labels, classes)
    if is_right.mean() < 1 - LEAST_GAIN:
        likeliest = max(_other_readings(rules), key=lambda own: hits(own, FIRST_IMAGES).sum())
        rival = hits(likeliest, IMAGES)
        if _is_better(rival, is_right[:IMAGES]):
            scores = f"{is_right.mean():.0%} of the images right, and {rival.mean():.0%}"
            raise UserError(f"{name} gets {scores} with other preprocessing. {likeliest.remedy}")
    # With an image or two of each class, no order can be worked out, but a wrong one shows.
    is_guessing = binom.sf(is_right.sum() - 1, len(is_right), 1 / len(classes)) > 0.05
    if is_guessing and len(set(given)) > max(len(set(labels)) / 2, 10):
        raise UserError(
            f"{name} gets only {is_right.mean():.0%} of the images right. List its classes in the "
            "order of its outputs, in prepare.classes (`init --classes`), and check `preprocess`."
        )


def _require_order(name: str, answers: np.ndarray, labels: np.ndarray, classes: list[str]) -> None:
    is_right = answers == labels
    if _is_better(_reordered(answers, labels), is_right):
        order = _best_order(answers, labels, len(classes))
        moved = [f"{own} is {classes[id_]}" for own, id_ in enumerate(order) if own != id_]
        share = np.mean(order[answers] == labels)
        whole = f" (`init --classes {','.join(classes[id_] for id_ in order)}`)"
        raise UserError(
            f"{name}'s outputs are in another order than the classes: it gets "
            f"{is_right.mean():.0%} of the images right, and {share:.0%} "
            f"if output {some(moved, 4)}. "
            f"Give its order in prepare.classes{whole * (len(classes) <= 20)}."
        )


def _best_order(answers: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """The class that each output stands for. Where nothing says otherwise, it keeps its own."""
    agreements = np.eye(count) / 2
    np.add.at(agreements, (answers, labels), 1)
    order: np.ndarray = linear_sum_assignment(agreements, maximize=True)[1]
    return order


def _reordered(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Which are right, in the order that suits the other half of the images."""
    count = max(answers.max(), labels.max()) + 1
    is_odd = np.argsort(np.argsort(labels, kind="stable")) % 2 == 1
    first, second = (_best_order(answers[own], labels[own], count) for own in (is_odd, ~is_odd))
    return np.equal(np.where(is_odd, second[answers], first[answers]), labels)


def _is_better(rival: np.ndarray, own: np.ndarray) -> bool:
    """By a sign test on the images that only one of the two gets right."""
    wins, losses = (rival & ~own).sum(), (own & ~rival).sum()
    is_large = wins - losses >= LEAST_GAIN * len(own)
    return bool(is_large and binom.sf(wins - 1, wins + losses, 0.5) < LUCK)


def _other_readings(rules: Preprocessing) -> Iterator[_Reading]:
    swap = "It takes BGR, so export it with a first layer that reverses the channels."
    yield _Reading(swap, rules, is_bgr=True)
    for mean, std in _NORMALIZATIONS:
        if not np.allclose((mean, std), (rules.mean, rules.std), atol=1e-3):
            remedy = f"Set preprocess.mean to {list(mean)}, and preprocess.std to {list(std)}."
            yield _Reading(remedy, rules.model_copy(update={"mean": mean, "std": std}))
            if std == _RAW:  # as Caffe's models have it
                in_bgr = rules.model_copy(update={"mean": mean[::-1], "std": std})
                yield _Reading(f"{swap} {remedy}", in_bgr, is_bgr=True)
    if rules.fit == "crop":
        remedy = "Set preprocess.fit to stretch, and preprocess.resize to null."
        yield _Reading(remedy, rules.model_copy(update={"fit": "stretch", "resize": None}))
