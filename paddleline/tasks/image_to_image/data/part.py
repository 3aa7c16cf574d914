"""How images and their targets are packed, and opened again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from paddleline.data.cache import BaseCacheInfo
from paddleline.data.pack import Record
from paddleline.data.tensors import Tensors
from paddleline.generative.pictures import as_record
from paddleline.models.info import BaseModelInfo
from paddleline.tasks.image_to_image import ATTRIBUTES
from paddleline.tasks.image_to_image.data.params import Preprocessing, PreprocessParams
from paddleline.tasks.image_to_image.data.split import ImageSplit, Target, write_targets
from paddleline.tasks.image_to_image.data.tiles import as_seen, shrunk, tiles
from paddleline.tasks.image_to_image.data.wishes import as_inputs, usual_wish
from paddleline.vision.images.packing import ImageDataPart
from paddleline.vision.images.pictures import pixels_of


class CacheInfo(BaseCacheInfo):
    preprocessing: Preprocessing


class TranslatorInfo(BaseModelInfo):
    outputs: ClassVar[tuple[str, ...]] = ("planes",)  # of one tile, from -1 to 1
    whole_outputs: ClassVar[tuple[str, ...]] = ("pictures",)  # each a PNG

    classes: list[str]  # the domains or the attributes
    preprocessing: Preprocessing


class TranslatorData(ImageDataPart):
    cache_info = CacheInfo
    model_info = TranslatorInfo

    def pack(self, params: PreprocessParams, split: str, data: bytes) -> Record:
        return as_record(shrunk(pixels_of(data, params), params))

    def write_targets(self, targets: list[Target], stem: Path) -> None:
        write_targets(targets, stem)

    def target_file(self, target: Target) -> tuple[str, bytes] | None:
        return (target["file"], bytes.fromhex(target["digest"])) if "file" in target else None

    def with_class_ids(
        self, target: Target, ids: Mapping[int, int], info: TranslatorInfo
    ) -> Target | None:
        if "to" not in target:
            return None if info.classes else target
        has = [ids[id_] for id_ in target["has"] if id_ in ids]
        is_known = target["to"] in ids and (has or info.task == ATTRIBUTES)
        return Target(has=has, to=ids[target["to"]]) if is_known else None

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> ImageSplit:
        return ImageSplit(stem)

    def open_cached(self, stem: Path, info: Any, hints: Path | None = None) -> ImageSplit:
        return ImageSplit(stem, info.task == ATTRIBUTES)

    def example_of(self, data: bytes, rules: Preprocessing) -> Tensors:
        tile = next(tiles(as_seen(pixels_of(data, rules), rules), rules))
        return {"images": tile} | as_inputs(usual_wish(rules.conditions), rules.conditions)


PART = TranslatorData()
