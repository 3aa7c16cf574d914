"""How images with masks are packed, and opened again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from paddleline.data.cache import BaseCacheInfo
from paddleline.data.pack import Record
from paddleline.data.tensors import Tensors
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.segmentation.data.params import Preprocessing, PreprocessParams
from paddleline.tasks.segmentation.data.split import MaskSplit, Target, write_targets
from paddleline.tasks.segmentation.data.tiles import as_input, painted, scaled, tile_at, tiles
from paddleline.vision.images.blocks import in_blocks
from paddleline.vision.images.masks import IGNORE, to_png
from paddleline.vision.images.packing import ImageDataPart
from paddleline.vision.images.pictures import reduced


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class SegmenterInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("logits",)  # by class, for each cell of the input
    whole_outputs: ClassVar[tuple[str, ...]] = ("masks",)  # a PNG of ids, at the original's size

    classes: list[str]
    preprocessing: Preprocessing


class MaskData(ImageDataPart):
    cache_info = CacheInfo
    model_info = SegmenterInfo

    def pack(self, params: PreprocessParams, split: str, data: bytes) -> Record:
        image = reduced(data, params)
        pixels = scaled(image, min(params.scaled(image.shape), image.shape), params)
        return Record(in_blocks(pixels, params.jpeg_quality if split == "train" else None))

    def write_targets(self, targets: list[Target], stem: Path) -> None:
        write_targets(targets, stem)

    def with_class_ids(self, target: Target, ids: Mapping[int, int], info: SegmenterInfo) -> Target:
        """The pixels of classes that the model lacks are ignored."""
        return Target(mask=target["mask"], ids=[ids.get(id_, IGNORE) for id_ in target["ids"]])

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> MaskSplit:
        return MaskSplit(stem)

    def example_of(self, data: bytes, rules: Preprocessing) -> Tensors:
        """The tile in the middle."""
        image = reduced(data, rules)
        height, width = shape = image.shape
        tile = tile_at((height // 2, width // 2), shape, rules)
        return {"images": as_input(scaled(image, rules.scaled(shape), rules)[tile.seen], rules)}

    def around_network(self, sample: Any, data: BaseCacheInfo) -> None:
        """A mask at the image's own size takes long too. This one has a few smooth regions."""
        rules: Any = data.preprocessing
        image = reduced(sample, rules)
        scaled(image, rules.scaled(image.shape), rules)
        cells = [side // rules.cell for side in rules.shape[::-1]]
        coarse = np.random.default_rng(0).random((len(data.classes), 4, 4), np.float32)
        logits = np.stack([cv2.resize(plane, cells) for plane in coarse])
        for tile in tiles(image.shape, rules):
            to_png(painted(logits, tile, image.shape, rules))


PART = MaskData()
