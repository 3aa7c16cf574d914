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
    """Images that must stay in one split."""

    images: list[Inspected]
    draw: float
    split: Split = "train"


def assign_splits(images: list[Inspected], params: SplitParams) -> None:
    """Set every entry's split."""
    given = _apply_given_splits(images, params)
    shares = _shares_to_draw(given, params)
    if not shares or not params.draw:
        return

    pool = [image for image in images if image.entry.split == "train"]
    units = _draw(_units(pool, params.seed, near=True), shares)
    if not shares.keys() <= {unit.split for unit in units}:
        # A split is empty because each class is near-copies of one picture, so keep only exact
        # copies together. The audit will report the leak.
        units = _draw(_units(pool, params.seed, near=False), shares)
    for unit in units:
        for image in unit.images:
            image.entry.split = unit.split


def _apply_given_splits(images: list[Inspected], params: SplitParams) -> set[Split | None]:
    """Set the splits that the data set comes with, and return those that are in use."""
    roles: dict[Split | None, Split] = {"val": params.use_val_as, "test": params.use_test_as}
    for image in images:
        image.entry.split = roles.get(image.entry.split, "train")
    given = {image.entry.split for image in images}
    if len(given) != 1:
        return given
    # A lone split, whatever its name, is simply all the data, unless it is only for scoring.
    labels = Counter(label for image in images for label in image.entry.labels)
    one_image_per_class = given != {"train"} and max(labels.values(), default=0) == 1
    split: Split = "train" if params.draw and not one_image_per_class else "val"
    for image in images:
        image.entry.split = split
    return {split}


def _shares_to_draw(given: set[Split | None], params: SplitParams) -> dict[Split, float]:
    """The share of the training images that each missing split takes."""
    shares: dict[Split, float] = {}
    if "val" not in given:
        shares["val"] = params.val_share
    if "test" not in given:
        if params.test_share:
            shares["test"] = params.test_share
        elif params.test_share is None and "val" in shares:
            shares["test"] = params.val_share
    return shares


def _units(images: list[Inspected], seed: int, near: bool) -> list[_Unit]:
    """Gather each group, and the copies of each picture. With `near`, near-copies count too."""

    def picture(image: Inspected) -> int | bytes:
        return image.picture if near else image.digest

    linked = DisjointSet()
    for image in images:
        group = image.entry.group
        if group:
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
    """The bytes that a unit's draw is hashed from, chosen to stay the same as images are added."""
    if len(images) == 1 and not images[0].entry.group:  # as nearly all are
        return images[0].digest
    groups = [image.entry.group for image in images if image.entry.group]
    if groups:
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
        by_split = {name: [unit for unit in units if unit.split == name] for name in splits}
        largest = max(by_split.values(), key=len)
        if not by_split[split] and (len(largest) > 1 or split == "train"):
            moved = largest[-1] if split == "test" else largest[0]  # they are sorted by draw
            moved.split = split
