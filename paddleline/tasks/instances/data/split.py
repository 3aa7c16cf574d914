"""A split's packed images, boxes and masks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from paddleline.data.cache import Batch
from paddleline.data.pack import Pack, PackWriter, Record, digest_of
from paddleline.data.tensors import Tensors, stack
from paddleline.tasks.detection.data import split as detection
from paddleline.tasks.detection.data.params import Preprocessing, SamplingParams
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

    def training_example(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> Any:
        """The mask head learns on the objects' own boxes, so it need not wait for the detector.

        An image without objects has regions of no area.
        """
        scene = super().training_example(row, rules, params, random)
        image, objects, numbers, frames = scene
        generator = np.random.default_rng(random.getrandbits(64))
        regions = np.zeros((REGIONS, 4), np.float32)
        stencils = np.zeros((REGIONS, TARGET_SIDE, TARGET_SIDE), np.float32)
        plain = generator.permutation(np.flatnonzero(objects.is_plain))
        for place, own in enumerate(np.resize(plain, REGIONS) if len(plain) else ()):
            box = objects.boxes[own]
            shifts = generator.normal(0, JITTER, 4).clip(-0.3, 0.3) * np.tile(sides(box), 2)
            regions[place] = region = clipped(box + shifts, *image.shape[1::-1])
            stencils[place] = stencil_of(self.patch(numbers[own]).inside, frames[own], region)
        return scene, {"regions": regions, "stencils": stencils}

    def collate(
        self, examples: list[Any], params: SamplingParams, random: np.random.Generator
    ) -> Batch:
        scenes, of_masks = zip(*examples, strict=True)
        inputs, targets = super().collate(list(scenes), params, random)
        return Batch(inputs, targets | stack(of_masks))

    def identity(self) -> bytes:
        return digest_of(super().identity() + self._masks.index.tobytes())


def _masks_of(stem: Path) -> Path:
    return stem.with_name(f"{stem.name}-masks")
