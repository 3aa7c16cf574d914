"""How real images are packed, and opened again. Each stands for one image that is made."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import ClassVar

import numpy as np

from paddleline.data.cache import BaseCacheInfo, BaseSplit, Batch
from paddleline.data.pack import Record, digest_of
from paddleline.data.params import BatchParams
from paddleline.data.tensors import Tensors
from paddleline.generative.batches import chances, multi_hot
from paddleline.generative.pictures import as_record, resized, stored_pixels, with_channels
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.generation.data.params import Preprocessing, PreprocessParams
from paddleline.tasks.generation.data.seeds import NOISE, Seeded, inputs_for
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.packing import ImageDataPart
from paddleline.vision.images.pictures import pixels_of


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class SamplerInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("planes",)  # from -1 to 1
    whole_outputs: ClassVar[tuple[str, ...]] = ("pictures",)  # each a PNG

    classes: list[str]
    preprocessing: Preprocessing


class RealSplit(BaseSplit):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        self.classes = np.load(stem.with_suffix(".classes.npy"))  # all 0 where there are none

    def image(self, row: int, rules: Preprocessing) -> Pixels:
        pixels = stored_pixels(self._pack, row)
        pixels = _squared(self._pack[row].data, rules) if pixels is None else pixels
        return with_channels(pixels, rules.output_channels)

    def request(self, row: int) -> Seeded:
        return Seeded(int.from_bytes(self.digest(row)[:4]), int(self.classes[row]))

    def file(self, row: int) -> bytes:
        """What a client sends, as latency is measured on it."""
        return b"%d" % self.request(row).seed

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        return inputs_for(self.request(row), rules.conditions)

    def targets(self, rows: Sequence[int]) -> Tensors:
        """Each of `images` takes the preprocessing."""
        images = np.array([partial(self.image, row) for row in rows], object)
        return {"images": images, "classes": self.classes[list(rows)]}

    def training_example(
        self, row: int, rules: Preprocessing, params: BatchParams, random: Random
    ) -> Batch:
        inputs = {"noise": np.array([random.gauss() for _ in range(NOISE)], np.float32)}
        if rules.conditions:
            inputs["conditions"] = multi_hot([self.classes[row]], rules.conditions)
        return Batch(inputs, {"images": self.image(row, rules)[None], "chances": chances(random)})

    def identity(self) -> bytes:
        return digest_of(self._pack.index.tobytes() + self.classes.tobytes())


class RealData(ImageDataPart):
    cache_info = CacheInfo
    model_info = SamplerInfo

    def pack(self, params: PreprocessParams, split: str, data: bytes) -> Record:
        return as_record(_squared(data, params))

    def write_targets(self, targets: list[Sequence[int]], stem: Path) -> None:
        ids = [own[0] if own else 0 for own in targets]
        np.save(stem.with_suffix(".classes.npy"), np.array(ids, np.int64))

    def scored_classes(self, info: SamplerInfo) -> list[str] | None:
        return info.classes or None

    def with_class_ids(
        self, target: Sequence[int], ids: Mapping[int, int], info: SamplerInfo
    ) -> list[int] | None:
        return ([ids[id_] for id_ in target if id_ in ids] or None) if info.classes else []

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> RealSplit:
        return RealSplit(stem)

    def example_of(self, data: bytes, rules: Preprocessing) -> Tensors:
        return inputs_for(Seeded(int.from_bytes(digest_of(data)[:4])), rules.conditions)

    def as_array(self, data: bytes, rules: Preprocessing) -> bytes:  # type: ignore[override]
        return data


def _squared(data: bytes, rules: PreprocessParams) -> Pixels:
    pixels = pixels_of(data, rules)
    side = min(pixels.shape[:2])
    top, left = ((own - side) // 2 for own in pixels.shape[:2])
    return resized(pixels[top : top + side, left : left + side], (rules.size, rules.size))


PART = RealData()
