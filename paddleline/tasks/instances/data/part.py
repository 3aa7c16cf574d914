"""How images with boxes and masks are packed, and opened again."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from paddleline.tasks.detection.data.part import BoxData, DetectorInfo
from paddleline.tasks.instances.data.split import InstanceSplit, write_masks


class InstancesInfo(DetectorInfo):
    outputs: ClassVar[tuple[str, ...]] = (*DetectorInfo.outputs, "masks")
    raw_outputs: ClassVar[tuple[str, ...]] = (*DetectorInfo.raw_outputs, "candidate_masks")


class InstanceData(BoxData):
    model_info = InstancesInfo

    def write_targets(self, targets: list[Any], stem: Path) -> None:
        super().write_targets(targets, stem)
        write_masks(targets, stem)

    def with_class_ids(self, target: Any, ids: Mapping[int, int], info: Any) -> Any:
        pairs = zip(target["objects"], target["masks"], strict=True)
        masks = [mask for (id_, *_), mask in pairs if id_ in ids]
        return {**super().with_class_ids(target, ids, info), "masks": masks}

    def open_split(
        self, stem: Path, classes: list[str], hints: Path | None = None
    ) -> InstanceSplit:
        return InstanceSplit(stem)


PART = InstanceData()
