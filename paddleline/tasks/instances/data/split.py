"""A split's packed images, boxes and masks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from paddleline.data.cache import Batch
from paddleline.data.pack import Pack, PackWriter, Record, digest_of
from paddleline.data.tensors import Tensors
from paddleline.tasks.detection.data import split as detection
from paddleline.tasks.detection.data.augment import Scene
from paddleline.tasks.detection.data.params import SamplingParams
from paddleline.tasks.instances.data.stencils import TARGET_SIDE, stencil_of
from paddleline.vision.images.boxes import clipped, sides
from paddleline.vision.images.patches import Patch, from_rle

REGIONS = 6  # of each image, that the mask head learns from in a step
JITTER = 0.06  # of a box's sides: about as far as a detector's own are off


class Target(detection.Target):
    masks: Sequence[str]  # each object's, as the `counts` of COCO's RLE


def write_masks(targets: list[Target], stem: Path) -> None:
    rles = [{"size": own["shape"], "counts": text} for own in targets for text in own["masks"]]
    with PackWriter(_masks_of(stem), len(rles)) as pack:
        for number, patch in enumerate(map(from_rle, rles)):
            data = np.packbits(patch.inside).tobytes()
            pack.put(number, digest_of(data), Record(data, patch.inside.shape))


class InstanceSplit(detection.BoxSplit):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        self._masks = Pack(_masks_of(stem))

    def patch(self, number: int) -> Patch:
        data, (height, width) = self._masks[number]
        inside = np.unpackbits(np.frombuffer(data, np.uint8), count=height * width)
        left, top = map(int, self.all_objects.boxes[number, :2])
        return Patch(top, left, inside.view(bool).reshape(height, width))

    def targets(self, rows: Sequence[int]) -> Tensors:
        """For each image, `masks` has a function that unpacks its patches."""
        masks = np.empty(len(rows), object)
        masks[:] = [partial(map, self.patch, self.numbers(row)) for row in rows]
        return super().targets(rows) | {"masks": masks}

    def collate(
        self, examples: list[Scene], params: SamplingParams, random: np.random.Generator
    ) -> Batch:
        """The mask head learns on the objects' own boxes, so it need not wait for the detector.

        An image without objects has regions of no area.
        """
        regions = np.zeros((len(examples), REGIONS, 4), np.float32)
        stencils = np.zeros((*regions.shape[:2], TARGET_SIDE, TARGET_SIDE), np.float32)
        for row, (image, objects, numbers, frames) in enumerate(examples):
            plain = random.permutation(np.flatnonzero(objects.is_plain))
            for place, own in enumerate(np.resize(plain, REGIONS) if len(plain) else ()):
                box = objects.boxes[own]
                shifts = random.normal(0, JITTER, 4).clip(-0.3, 0.3) * np.tile(sides(box), 2)
                regions[row, place] = region = clipped(box + shifts, *image.shape[1::-1])
                inside = self.patch(numbers[own]).inside
                stencils[row, place] = stencil_of(inside, frames[own], region)
        inputs, targets = super().collate(examples, params, random)
        return Batch(inputs, targets | {"regions": regions, "stencils": stencils})

    def identity(self) -> bytes:
        return digest_of(super().identity() + self._masks.index.tobytes())


def _masks_of(stem: Path) -> Path:
    return stem.with_name(f"{stem.name}-masks")
