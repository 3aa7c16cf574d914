"""A split's packed images, as examples and batches."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import NamedTuple, TypedDict

import cv2
import numpy as np

from paddleline.config.stored import read_json, write_json
from paddleline.data.cache import BaseSplit, Batch, targets_of
from paddleline.data.pack import Pack, digest_of, pack_files
from paddleline.data.tensors import Tensors
from paddleline.errors import UserError
from paddleline.generative.batches import chances, multi_hot
from paddleline.generative.pictures import encode_png, halves, resized, stored_pixels, with_channels
from paddleline.tasks.image_to_image.data.params import Preprocessing, SamplingParams
from paddleline.tasks.image_to_image.data.tiles import padded, shrunk
from paddleline.tasks.image_to_image.data.wishes import Request, as_inputs, change_of
from paddleline.vision.images.decode import Pixels, decode


class Target(TypedDict, total=False):
    """As the manifest holds it."""

    file: str  # of a pair's target, unless that shares a file with its input
    digest: str
    half: str  # if it does: the input's
    has: Sequence[int]  # without pairs: its domain, or its attributes
    to: int  # and the class that it is asked to change when it is scored


class Truth(NamedTuple):
    source: Pixels
    target: Pixels | None
    about: Target

    def cut(self, top: int, left: int, height: int, width: int, scale: int) -> "Truth":
        """In pixels of the source."""
        source = self.source[top : top + height, left : left + width]
        if self.target is None:
            return self._replace(source=source)
        rows, columns = (scale * side for side in source.shape[:2])
        target = self.target[scale * top :, scale * left :][:rows, :columns]
        return self._replace(source=source, target=target)

    def as_seen(self, rules: Preprocessing) -> "Truth":
        source = shrunk(self.source, rules)
        shape = tuple(rules.scale * side for side in source.shape[:2])
        return Truth(
            source, None if self.target is None else resized(self.target, shape), self.about
        )

    def middle_tile(self, rules: Preprocessing) -> "Truth":
        """It stands for the image while a model is trained and compressed."""
        seen = self.as_seen(rules)
        top, left = np.subtract(seen.source.shape[:2], rules.shape).clip(0) // 2
        return seen.cut(top, left, *rules.shape, rules.scale)


def write_targets(targets: list[Target], stem: Path) -> None:
    kept = [{k: v for k, v in own.items() if k not in ("file", "digest")} for own in targets]
    write_json(stem.with_suffix(".json"), kept)


class ImageSplit(BaseSplit):
    def __init__(self, stem: Path, has_attributes: bool = False) -> None:
        super().__init__(stem)
        self._about: list[Target] = read_json(stem.with_suffix(".json"))
        has_files = pack_files(targets_of(stem))[1].exists()
        self._targets = Pack(targets_of(stem)) if has_files else None
        self._has_attributes = has_attributes

    def truth(self, row: int, rules: Preprocessing) -> Truth:
        about, source = self._about[row], _pixels(self._pack, row, rules)
        if "half" in about:
            return _lined_up(*halves(source, about["half"]), about, rules)
        if self._targets:
            return _lined_up(source, _pixels(self._targets, row, rules), about, rules)
        return Truth(source, None, about)

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        source, _, about = self.truth(row, rules).middle_tile(rules)
        wish = change_of(about["has"], about["to"]) if "to" in about else {}
        tile = padded(with_channels(source, rules.channels), rules.shape)
        return {"images": tile} | as_inputs(wish, rules.conditions)

    def targets(self, rows: Sequence[int]) -> Tensors:
        """Each takes the preprocessing, so that only one pair is open at a time."""
        return {"truths": np.array([partial(self.truth, row) for row in rows], object)}

    def training_example(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> Batch:
        source, target, about = self._crop(row, rules, params, random)
        inputs, targets = {"images": source}, {"chances": chances(random)}
        if target is not None:
            return Batch(inputs, targets | {"images": target[None]})

        count, has = rules.conditions, about["has"]
        choices = range(count) if self._has_attributes else sorted({*range(count)} - {*has})
        to = random.choice(choices)
        inputs |= as_inputs(change_of(has, to), count)
        targets["has"] = multi_hot(has, count)[None]
        if count == 2 and not self._has_attributes:
            partner = random.choice(self._by_domain[to])
            targets["partners"] = self._crop(partner, rules, params, random).source[None]
        return Batch(inputs, targets)

    def request(self, row: int) -> Request:
        about = self._about[row]
        wish = change_of(about["has"], about["to"]) if "to" in about else None
        return Request(super().file(row), wish, about.get("half"))

    def file(self, row: int) -> bytes:
        """The input alone, as latency is measured on it."""
        data, half = super().file(row), self._about[row].get("half")
        return encode_png(halves(decode(data), half)[0]) if half else data

    def identity(self) -> bytes:
        indexes = [pack.index.tobytes() for pack in (self._pack, self._targets) if pack]
        return digest_of(b"".join(indexes) + repr(self._about).encode())

    def _crop(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> Truth:
        seen = self.truth(row, rules).as_seen(rules)
        side = round(params.crop / random.uniform(1, params.zoom))
        top, left = (random.randint(0, max(0, own - side)) for own in seen.source.shape[:2])
        source, target, about = seen.cut(top, left, side, side, rules.scale)
        is_flipped = random.random() < params.flip

        def finished(part: Pixels, channels: int, scale: int) -> Pixels:
            whole = resized(padded(part, (scale * side, scale * side)), (scale * params.crop,) * 2)
            return with_channels(
                np.atleast_3d(cv2.flip(whole, 1)) if is_flipped else whole, channels
            )

        if target is not None:
            target = finished(target, rules.output_channels, rules.scale)
        return Truth(finished(source, rules.channels, 1), target, about)

    @cached_property
    def _by_domain(self) -> list[list[int]]:
        return [[row for row, own in enumerate(self._about) if id_ in own["has"]] for id_ in (0, 1)]


def _pixels(pack: Pack, row: int, rules: Preprocessing) -> Pixels:
    stored = stored_pixels(pack, row)
    return decode(pack[row].data, value_range=rules.value_range) if stored is None else stored


def _lined_up(source: Pixels, target: Pixels, about: Target, rules: Preprocessing) -> Truth:
    """Shrinking an image may have rounded its sides either way."""
    shapes = np.array([source.shape[:2], target.shape[:2]])
    if (np.abs(shapes[1] - rules.scale * shapes[0]) > rules.scale).any():
        raise UserError(
            f"The model's scale is {rules.scale}, but an input that is {shapes[0, 1]} pixels wide "
            f"has a target of {shapes[1, 1]}. With a scale above 1, preprocess.short_side must "
            "be null."
        )
    height, width = np.minimum(shapes[0], shapes[1] // rules.scale)
    return Truth(source, target, about).cut(0, 0, height, width, rules.scale)
