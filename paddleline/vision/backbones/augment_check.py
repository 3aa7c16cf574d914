"""Tests on the training data whether a flip, a change of colour or a crop would change labels.

An augmentation that does makes two classes look alike, which a linear probe shows in seconds.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from random import Random
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from paddle import Tensor, nn
from scipy.spatial.distance import cdist

from paddleline.training.augmentation import Augmentation
from paddleline.vision.backbones.dense_model import DenseModel
from paddleline.vision.backbones.image_model import ImageModel
from paddleline.vision.backbones.separability import LEAST_SAMPLES, REST, Pair, pairs_of
from paddleline.vision.backbones.view_features import view_features
from paddleline.vision.images.augment_params import JitterParams
from paddleline.vision.images.transforms import color_jitter

LEAST_PER_CLASS = 12
MOST_SAMPLES = 2000
HARMFUL_LOSS = 0.15  # of what the plain views' AUC has over chance
HUE_DEPENDENCE = 0.4  # of the same, lost by a probe that has not learned the changed views
NEAR_CHANCE = 0.65  # an AUC
PATCH_SIDE = 64
_PLACE_WIDTH = 0.25  # places count as alike within this share of the image, or of the size
_FLIPS = {"flip": 1, "vertical_flip": 0}  # the axis that each turns, of rows and columns
_SHADES = ("brightness", "contrast", "saturation")


class View(NamedTuple):
    pixels: np.ndarray  # of an image, a part of one, or a clip's frames
    place: tuple[float, ...] = ()  # of a part: y and x as shares of the image, then any log size


class AugmentCheck(ABC):
    """A task says what its samples are: whole images, clips, objects or places in a mask."""

    def __init__(self, model: Any, split: Any, params: Any) -> None:
        self.model = model
        self.split = split
        self.rules = model.info.preprocessing
        self.augment = params.augment
        self._kernels = params.kernels

    @property
    def budget(self) -> int:
        """How many samples to look at, unless there are many classes."""
        return 240

    @abstractmethod
    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's class ids, padded with -1, and the row of its image."""

    @abstractmethod
    def view(self, sample: int) -> View:
        """With nothing changed, and nothing cut off."""

    @abstractmethod
    def cropped(self, sample: int, random: Random) -> View: ...

    @abstractmethod
    def without_crops(self) -> Augmentation | None:
        """What keeps all of a sample in view, in its place. None if training does so already."""

    def network(self) -> nn.Layer:
        return self.model

    def run(self, views: Tensor) -> object:
        return self.model(views)

    def outcome(self) -> Augmentation:
        changes = list(self._changes())
        labels, _ = self.samples()
        present = np.flatnonzero(np.bincount(labels[labels >= 0]) >= LEAST_SAMPLES).tolist()
        found = self._pairs(changes, present) if changes and len(present) > 1 else {}
        outcome = Augmentation()
        for change, pairs in found.items():
            pair = self._harmed(change, pairs)
            if not pair:
                outcome.kept += [change] * bool(pairs)
                continue
            names = [self.model.info.classes[id_] for id_ in pair.classes if id_ != REST]
            outcome.dropped[change] = names
            if change == "crop":
                remedy = self.without_crops()
                assert remedy
                outcome.augment |= remedy.augment
                outcome.preprocessing |= remedy.preprocessing
            elif change in _FLIPS:
                outcome.augment[change] = 0
            else:
                jitter = outcome.augment.get("jitter", dict(self.augment.jitter))
                outcome.augment["jitter"] = jitter | dict.fromkeys(_jitter_keys(change), 0)
        return outcome

    def _changes(self) -> Iterator[str]:
        """Those that training would apply, and that are to be tested."""
        augment = self.augment
        if "flip" in augment.tested:
            yield from (name for name in _FLIPS if getattr(augment, name, 0))
        if "jitter" in augment.tested:
            yield from (
                own for own in ("hue", "shade") if any(self._jitter(own).model_dump().values())
            )
        if "crop" in augment.tested and self.without_crops():
            yield "crop"

    def _harmed(self, change: str, pairs: list[Pair]) -> Pair | None:
        """The worst suspects get a second look, with the samples that fewer classes allow."""
        suspects = [pair for pair in pairs if _is_harmed(change, pair, errors=1)]
        suspects.sort(
            key=lambda pair: min(pair.changed, pair.unprepared) - max(pair.plain, NEAR_CHANCE)
        )
        classes = {id_ for pair in suspects[:2] for id_ in pair.classes}
        if classes and REST not in classes and len(classes) < len(self.model.info.classes):
            suspects = self._pairs([change], sorted(classes))[change]
        errors = NormalDist().inv_cdf(1 - 0.05 / max(len(pairs), 2))
        return next((pair for pair in suspects if _is_harmed(change, pair, errors)), None)

    def _pairs(self, changes: list[str], classes: list[int]) -> dict[str, list[Pair]]:
        labels, images = self.samples()
        chosen = _balanced(labels, classes, self.budget)
        truth = np.zeros((len(chosen), labels.max() + 2), bool)  # padding falls in the last column
        np.put_along_axis(truth, labels[chosen].astype(int), True, axis=1)
        plain = self._features([self.view(sample) for sample in chosen])
        found = {}
        for change in changes:
            random = Random(0)
            changed = self._features([self._changed(sample, change, random) for sample in chosen])
            found[change] = list(pairs_of(_kernel(plain, changed), truth[:, :-1], images[chosen]))
        return found

    def _features(self, views: list[View]) -> list[np.ndarray]:
        pixels = (view.pixels for view in views)
        blocks = view_features(self.network(), self.run, pixels, self._kernels)
        return [np.array([view.place for view in views]), *blocks]

    def _changed(self, sample: int, change: str, random: Random) -> View:
        if change == "crop":
            return self.cropped(sample, random)
        pixels, place = self.view(sample)
        if change in _FLIPS:
            axis = _FLIPS[change]
            turned = tuple(1 - own if index == axis else own for index, own in enumerate(place))
            return View(np.flip(pixels, axis - 3), turned)
        strip = color_jitter(pixels.reshape(-1, *pixels.shape[-2:]), self._jitter(change), random)
        return View(strip.reshape(pixels.shape), place)

    def _jitter(self, change: str) -> JitterParams:
        return JitterParams(**self.augment.jitter.model_dump(include=set(_jitter_keys(change))))


class PatchCheck(AugmentCheck):
    """For labels within an image. Each is seen in a small patch, through the backbone alone."""

    model: DenseModel

    @property
    def budget(self) -> int:
        return 400

    def network(self) -> nn.Layer:
        return self.model.layers()[self.model.backbone_layer]

    def run(self, views: Tensor) -> object:
        return self.network()(*ImageModel.normalized(self.model, views))

    @property
    def side(self) -> int:
        return int(min(PATCH_SIDE, *self.rules.shape))


def _jitter_keys(change: str) -> tuple[str, ...]:
    return _SHADES if change == "shade" else (change,)


def _is_harmed(change: str, pair: Pair, errors: float) -> bool:
    least_loss = max(HARMFUL_LOSS * (pair.plain - 0.5), errors * pair.loss_error)
    is_known = pair.plain > NEAR_CHANCE
    if is_known and pair.plain - pair.changed > least_loss:
        return True
    if change == "hue":  # a probe may cope by comparing with the background, which need not last
        least_loss = max(HUE_DEPENDENCE * (pair.plain - 0.5), errors * pair.loss_error)
        return is_known and pair.plain - pair.unprepared > least_loss
    # A probe that has learned flips may still tell mirror images apart, by a trace of rounding.
    are_swapped = is_known and pair.unprepared < 1 - NEAR_CHANCE
    # Or it may see no difference at all. Flips gain little, and would cost a class.
    is_guessing = pair.changed < min(NEAR_CHANCE, 0.5 + 2 * pair.changed_error)
    return change in _FLIPS and (are_swapped or is_guessing)


def _balanced(labels: np.ndarray, classes: list[int], budget: int) -> list[int]:
    """As many samples of each class."""
    random = np.random.default_rng(0)
    each = max(budget // len(classes), LEAST_PER_CLASS)
    chosen: set[int] = set()
    for id_ in random.permutation(classes):
        if len(chosen) < MOST_SAMPLES:
            chosen.update(
                random.permutation(np.flatnonzero((labels == id_).any(1)))[:each].tolist()
            )
    return sorted(chosen)


def _kernel(plain: list[np.ndarray], changed: list[np.ndarray]) -> np.ndarray:
    """Every block of features counts alike, and the places half as much as all of them."""
    places, *blocks = (np.concatenate(both) for both in zip(plain, changed, strict=True))
    kernel = np.zeros((len(places),) * 2)
    for block in blocks:
        spread = block.std(0)
        scaled = (block - block.mean(0)) / (spread + 0.05 * spread.mean() + 1e-9)
        kernel += scaled @ scaled.T / (block.shape[1] * len(blocks))
    if places.size:
        kernel += np.exp(-cdist(places, places, "sqeuclidean") / (2 * _PLACE_WIDTH**2)) / 2
    return kernel
