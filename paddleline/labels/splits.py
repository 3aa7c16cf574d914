"""Honours the splits that a data set comes with, and draws the ones that it lacks.

A draw is a hash of the sample's content, not a shuffle, so adding samples leaves the old ones where
they were. Copies of a sample, and the samples of one group, share a single draw.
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
    """Samples that must stay in one split."""

    samples: list[Inspected]
    draw: float
    split: Split = "train"


def assign_splits(samples: list[Inspected], params: SplitParams, for_training: bool = True) -> None:
    """Set every entry's split. Data that only scores a model keeps those that it came with."""
    if not for_training:
        for sample in samples:
            sample.entry.split = sample.entry.split or "train"
        return
    given = _apply_given_splits(samples, params)
    shares = _shares_to_draw(given, params)
    if not shares or not params.draw:
        return

    pool = [sample for sample in samples if sample.entry.split == "train"]
    units = _draw(_units(pool, params.seed, near=True), shares)
    if not shares.keys() <= {unit.split for unit in units}:
        # A split is empty because each class is near-copies of one picture, so keep only exact
        # copies together. The audit will report the leak.
        units = _draw(_units(pool, params.seed, near=False), shares)
    for unit in units:
        for sample in unit.samples:
            sample.entry.split = unit.split


def _apply_given_splits(samples: list[Inspected], params: SplitParams) -> set[Split | None]:
    """Set the splits that the data set comes with, and return those that are in use."""
    roles: dict[Split | None, Split] = {"val": params.use_val_as, "test": params.use_test_as}
    for sample in samples:
        sample.entry.split = roles.get(sample.entry.split, "train")
    given = {sample.entry.split for sample in samples}
    if len(given) != 1:
        return given
    # A lone split, whatever its name, is simply all the data, unless it is only for scoring.
    labels = Counter(label for sample in samples for label in sample.entry.labels)
    one_sample_per_class = given != {"train"} and max(labels.values(), default=0) == 1
    split: Split = "train" if params.draw and not one_sample_per_class else "val"
    for sample in samples:
        sample.entry.split = split
    return {split}


def _shares_to_draw(given: set[Split | None], params: SplitParams) -> dict[Split, float]:
    """The share of the training samples that each missing split takes."""
    shares: dict[Split, float] = {}
    if "val" not in given:
        shares["val"] = params.val_share
    if "test" not in given:
        if params.test_share:
            shares["test"] = params.test_share
        elif params.test_share is None and "val" in shares:
            shares["test"] = params.val_share
    return shares


def _units(samples: list[Inspected], seed: int, near: bool) -> list[_Unit]:
    """Gather each group, and the copies of each picture. With `near`, near-copies count too."""

    def content(sample: Inspected) -> int | bytes:
        return sample.picture if near else sample.digest

    linked = DisjointSet()
    for sample in samples:
        group = sample.entry.group
        if group:
            linked.add(group)
            linked.add(content(sample))
            linked.merge(group, content(sample))
    members = defaultdict(list)
    for sample in samples:
        key = content(sample)
        if key in linked:
            key = linked[key]
        members[key].append(sample)
    return [_Unit(unit, _fraction(seed, _identity(unit))) for unit in members.values()]


def _identity(samples: list[Inspected]) -> bytes:
    """The bytes that a unit's draw is hashed from, chosen to stay the same as samples are added."""
    if len(samples) == 1 and not samples[0].entry.group:  # as nearly all are
        return samples[0].digest
    groups = [sample.entry.group for sample in samples if sample.entry.group]
    if groups:
        return min(groups).encode()
    # A copy that arrives later is seldom larger than its original.
    return max(samples, key=lambda sample: (sample.pixels, sample.digest)).digest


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
        for label in {label for sample in unit.samples for label in sample.entry.labels}:
            by_class[label].append(unit)
    for label in sorted(by_class):
        _cover_every_split(by_class[label], ["train", *shares])
    return units


def _cover_every_split(units: list[_Unit], splits: list[Split]) -> None:
    """Give a small class a sample in each split where chance gave it none, if it has spares."""
    for split in splits:
        by_split = {name: [unit for unit in units if unit.split == name] for name in splits}
        largest = max(by_split.values(), key=len)
        if not by_split[split] and (len(largest) > 1 or split == "train"):
            moved = largest[-1] if split == "test" else largest[0]  # they are sorted by draw
            moved.split = split
