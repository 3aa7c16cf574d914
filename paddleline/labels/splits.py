"""Honours the splits that a data set comes with, and draws the ones that it lacks.

A draw is a hash of the image's content, not a shuffle, so adding images leaves the old ones where
they were. Copies of a picture, and the images of one group, share a single draw.
"""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from paddleline.labels.inspected import Inspected
from paddleline.labels.params import SplitParams
from paddleline.sources.filenames import Split


@dataclass(slots=True)
class _Unit:
    """Images that must stay on one side."""

    images: list[Inspected]
    draw: float
    split: Split = "train"


def assign_splits(images: list[Inspected], params: SplitParams) -> None:
    """Set every entry's split."""
    roles: dict[Split | None, Split] = {"val": params.use_val_as, "test": params.use_test_as}
    for image in images:
        image.entry.split = roles.get(image.entry.split, "train")
    given = {image.entry.split for image in images}
    if len(given) == 1:
        # A lone split, whatever its name, is simply all the data, unless it is only for scoring.
        labels = Counter(label for image in images for label in image.entry.labels)
        one_each = given != {"train"} and max(labels.values(), default=0) == 1
        given = {"train"} if params.draw and not one_each else {"val"}
        for image in images:
            (image.entry.split,) = given

    shares: dict[Split, float] = {}
    if "val" not in given:
        shares["val"] = params.val_share
    if "test" not in given and params.test_share != 0 and (params.test_share or shares):
        shares["test"] = params.test_share or params.val_share
    if not shares or not params.draw:
        return

    pool = [image for image in images if image.entry.split == "train"]
    units = _draw(_bind(pool, params.seed, near=True), shares)
    if any(all(unit.split != split for unit in units) for split in shares):
        # Each class is one picture over and over. The audit will report the leak.
        units = _draw(_bind(pool, params.seed, near=False), shares)
    for unit in units:
        for image in unit.images:
            image.entry.split = unit.split


def _bind(images: list[Inspected], seed: int, near: bool) -> list[_Unit]:
    def picture(image: Inspected) -> int | bytes:
        return image.picture if near else image.digest

    linked = DisjointSet()
    for image in images:
        if group := image.entry.group:
            linked.add(group)
            linked.add(picture(image))
            linked.merge(group, picture(image))
    members = defaultdict(list)
    for image in images:
        key = picture(image)
        if key in linked:
            key = linked[key]
        members[key].append(image)
    return [_Unit(unit, _fraction(seed, _identity(unit))) for unit in members.values()]


def _identity(images: list[Inspected]) -> bytes:
    if len(images) == 1 and not images[0].entry.group:  # as nearly all are
        return images[0].digest
    if groups := [image.entry.group for image in images if image.entry.group]:
        return min(groups).encode()
    # A copy that arrives later is seldom larger than its original.
    return max(images, key=lambda image: (image.pixels, image.digest)).digest


def _fraction(seed: int, identity: bytes) -> float:
    return int.from_bytes(hashlib.sha256(b"%d %b" % (seed, identity)).digest()[:8]) / 2**64


def _draw(units: list[_Unit], shares: dict[Split, float]) -> list[_Unit]:
    # val takes the lowest draws and test the highest, so one's share does not disturb the other.
    by_class = defaultdict(list)
    for unit in sorted(units, key=lambda unit: unit.draw):
        if unit.draw < shares.get("val", 0):
            unit.split = "val"
        elif unit.draw >= 1 - shares.get("test", 0):
            unit.split = "test"
        for label in {label for image in unit.images for label in image.entry.labels}:
            by_class[label].append(unit)
    for label in sorted(by_class):
        _cover_every_split(by_class[label], ["train", *shares])
    return units


def _cover_every_split(units: list[_Unit], splits: list[Split]) -> None:
    """Give a small class an image in each split where chance gave it none, if it has spares."""
    for split in splits:
        sides = {side: [unit for unit in units if unit.split == side] for side in splits}
        richest = max(sides.values(), key=len)
        if not sides[split] and (len(richest) > 1 or split == "train"):
            richest[-1 if split == "test" else 0].split = split
