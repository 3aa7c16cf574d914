"""A split's packed images and masks, as examples and batches."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TypedDict

import numpy as np

from paddleline.data.cache import BaseSplit, Batch
from paddleline.data.pack import Pack, PackWriter, Record, digest_of
from paddleline.data.tensors import Tensors
from paddleline.tasks.segmentation.data.augment import judged_points, training_crop
from paddleline.tasks.segmentation.data.params import Preprocessing, SamplingParams
from paddleline.tasks.segmentation.data.tiles import Tile, as_input, scaled, tile_at
from paddleline.vision.images.blocks import Blocks, in_blocks
from paddleline.vision.images.masks import IGNORE, from_text, histogram
from paddleline.vision.images.reduced import Reduced

SPOTS = 16  # that are kept of each class in each image, for crops to aim at

_REGION = np.dtype(
    [("row", "<i8"), ("class", "<i8"), ("pixels", "<i8"), ("spots", "<i4", (SPOTS, 2))]
)


class Target(TypedDict):
    """As the manifest holds it, in pixels of the upright original."""

    mask: str  # of places in `ids`
    ids: Sequence[int]


def write_targets(targets: list[Target], stem: Path) -> None:
    regions = []
    with PackWriter(_masks_of(stem), len(targets)) as pack:
        for row, target in enumerate(targets):
            mask = np.array(target["ids"], np.uint8)[from_text(target["mask"])]
            data = in_blocks(mask)
            pack.put(row, digest_of(data), Record(data, mask.shape))
            counts = histogram(mask)[:IGNORE]
            regions += [(row, id_, counts[id_], _spots(mask == id_)) for id_ in counts.nonzero()[0]]
    np.save(stem.with_suffix(".regions.npy"), np.array(regions, _REGION))


class MaskSplit(BaseSplit):
    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        self._masks = Pack(_masks_of(stem))
        self.regions = np.load(stem.with_suffix(".regions.npy"))  # one for each class of each image
        self.class_pixels = np.bincount(self.regions["class"], self.regions["pixels"], IGNORE)

    def image(self, row: int) -> Blocks:
        return Blocks(self._pack[row].data)

    def mask(self, row: int) -> Blocks:
        return Blocks(self._masks[row].data)

    def tile(self, row: int, rules: Preprocessing) -> Tile:
        """The one that stands for an image while a model is trained and compressed."""
        return tile_at(self._focuses[row], self.mask(row).shape, rules)

    def example(self, row: int, rules: Preprocessing) -> Tensors:
        image = self.image(row)
        shape = rules.scaled(self.mask(row).shape)
        seen = self.tile(row, rules).seen
        part = (
            image.read(seen)
            if image.shape == shape
            else scaled(Reduced.whole(image.read()), shape, rules)[seen]
        )
        return {"images": as_input(part, rules)}

    def targets(self, rows: Sequence[int]) -> Tensors:
        masks = np.array([self._masks[row].data for row in rows], object)
        return {"masks": masks, "focuses": self._focuses[list(rows)]}

    def training_example(
        self, row: int, rules: Preprocessing, params: SamplingParams, random: Random
    ) -> Batch:
        focus = None
        if len(self.regions) and random.random() < params.augment.rare:
            (place,) = random.choices(
                range(len(self.regions)), cum_weights=self._cumulative_chances
            )
            row, focus = (
                int(self.regions["row"][place]),
                random.choice(self.regions["spots"][place]),
            )
        image, mask = self.image(row), self.mask(row)
        crop = training_crop(image, mask, focus, rules, params.augment, random)
        points = judged_points(crop.mask[None], np.random.default_rng(random.getrandbits(64)))
        return Batch({"images": crop.image}, points)

    def identity(self) -> bytes:
        return digest_of(self._pack.index.tobytes() + self._masks.index.tobytes())

    @cached_property
    def _focuses(self) -> np.ndarray:
        """A spot of each image's smallest class."""
        focuses = np.zeros((len(self._masks), 2), int)
        largest_first = self.regions[np.argsort(-self.regions["pixels"], kind="stable")]
        focuses[largest_first["row"]] = largest_first["spots"][:, SPOTS // 2]
        return focuses

    @cached_property
    def _cumulative_chances(self) -> list[float]:
        """A class is drawn by the inverse root of its area, then an image by its own root."""
        classes, merits = self.regions["class"], np.sqrt(self.regions["pixels"])
        chances = merits / np.bincount(classes, merits)[classes]
        return list((chances / np.sqrt(self.class_pixels[classes])).cumsum().tolist())


def _masks_of(stem: Path) -> Path:
    return stem.with_name(f"{stem.name}-masks")


def _spots(region: np.ndarray) -> list[tuple[int, int]]:
    """Evenly among its pixels, in the order of reading."""
    ends = np.count_nonzero(region, axis=1).cumsum()
    ranks = (np.arange(SPOTS) + 0.5) * ends[-1] // SPOTS
    rows = np.searchsorted(ends, ranks, "right")
    from_the_end = (ranks - ends[rows]).astype(int)
    return [(y, region[y].nonzero()[0][place]) for y, place in zip(rows, from_the_end, strict=True)]
