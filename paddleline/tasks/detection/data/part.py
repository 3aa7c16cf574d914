"""How images with boxes are packed, and opened again."""

from collections.abc import Mapping
from pathlib import Path

from paddleline.tasks.detection.data.info import CacheInfo, ModelInfo
from paddleline.tasks.detection.data.split import BoxSplit, Target, stated_areas, write_targets
from paddleline.vision.images.data_part import ImageDataPart


class BoxData(ImageDataPart):
    cache_info = CacheInfo
    model_info = ModelInfo

    def write_targets(self, targets: list[Target], stem: Path) -> None:
        write_targets(targets, stem)

    def with_class_ids(self, target: Target, ids: Mapping[int, int], info: ModelInfo) -> Target:
        """An image stays, without the objects of classes that the model lacks."""
        known = [(ids[id_], box, kind) for id_, box, kind in target["objects"] if id_ in ids]
        pairs = zip(target["objects"], stated_areas(target), strict=True)
        areas = [area for (id_, *_), area in pairs if id_ in ids]
        return Target(shape=target["shape"], objects=known, areas=areas)

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> BoxSplit:
        return BoxSplit(stem)


PART = BoxData()
