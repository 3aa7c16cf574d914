"""Honours the splits that a data set comes with, and draws the ones that it lacks.

A draw is a hash of the sample's content, not a shuffle, so adding samples leaves the old ones where
they were. Copies of a sample, and the samples of one group or scene, share a single draw.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from operator import attrgetter

from scipy.cluster.hierarchy import DisjointSet

from paddleline.labels.inspected import Inspected
from paddleline.labels.params import SplitParams
from paddleline.sources.filenames import Split

LEAST_FILLED = 0.25  # of a split's share, for lookalikes to stay together
LARGE_UNIT = 0.05  # of all samples


@dataclass(slots=True)
class Unit:
    """Samples that must stay in one split."""

    samples: list[Inspected]
    draw: float
    split: Split = "train"


def assign_splits(
    samples: list[Inspected],
    params: SplitParams,
    for_training: bool = True,
    scenes_leak: bool = False,
) -> None:
    """Set every entry's split. Data that only scores a model keeps those that it came with.

    Where `scenes_leak`, as a video's do, they stay whole even if that leaves no test split.
    """
    if not for_training:
        for sample in samples:
            sample.entry.split = sample.entry.split or "train"
        return
    given = _apply_given_splits(samples, params)
    shares = _shares_to_draw(given, params)
    if not shares or not params.draw:
        return

    pool = [sample for sample in samples if sample.entry.split == "train"]
    units = _draw(units_of(pool, params.seed, lookalike_of), shares)
    needed = {split: share for split, share in shares.items() if split == "val" or not scenes_leak}
    if not _fills(units, needed, LEAST_FILLED):  # a fixed camera took nearly all of the samples
        units = _draw(units_of(pool, params.seed, attrgetter("picture")), shares)
        if not _fills(units, shares, 0):
            # Each class is near-copies of one picture. The audit will report the leak.
            units = _draw(units_of(pool, params.seed, attrgetter("digest")), shares)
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
    if "val" not in given and not params.folds:
        shares["val"] = params.val_share
    if "test" not in given:
        if params.test_share:
            shares["test"] = params.test_share
        elif params.test_share is None and "val" in shares:
            shares["test"] = params.val_share
    return shares


def lookalike_of(sample: Inspected) -> int:
    return sample.picture if sample.lookalike is None else sample.lookalike


def _fills(units: list[Unit], shares: dict[Split, float], least: float) -> bool:
    """Whether each of these splits has more than `least` of its share."""
    sizes = Counter(unit.split for unit in units for _ in unit.samples)
    return all(sizes[split] > least * share * sizes.total() for split, share in shares.items())


def units_of(
    samples: list[Inspected], seed: int, content: Callable[[Inspected], Hashable]
) -> list[Unit]:
    """Gather each group, and the samples that have the same content."""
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
    return [Unit(unit, _fraction(seed, _identity(unit))) for unit in members.values()]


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


def _draw(units: list[Unit], shares: dict[Split, float]) -> list[Unit]:
    # val takes the lowest draws and test the highest, so one's share does not disturb the other.
    by_class = defaultdict(list)
    count = sum(len(unit.samples) for unit in units)
    for unit in sorted(units, key=lambda unit: unit.draw):
        if unit.draw < shares.get("val", 0):
            unit.split = "val"
        elif unit.draw >= 1 - shares.get("test", 0):
            unit.split = "test"
        for label in {label for sample in unit.samples for label in sample.entry.labels}:
            by_class[label].append(unit)
    largest = max((len(unit.samples) for unit in units), default=0)
    if largest >= max(LARGE_UNIT * count, 3):
        for split, share in shares.items():
            _even_out(sorted(units, key=lambda unit: unit.draw), split, share * count)
    for label in sorted(by_class):
        _cover_every_split(by_class[label], ["train", *shares])
    return units


def _even_out(units: list[Unit], split: Split, wanted: float) -> None:
    """A few large units may leave a split with far more or fewer samples than it should have."""
    by_draw = units[::-1] if split == "test" else units
    size = sum(len(unit.samples) for unit in units if unit.split == split)
    for unit in reversed(by_draw):
        if unit.split == split and size > 2 * wanted:
            unit.split = "train"
            size -= len(unit.samples)
    for unit in by_draw:
        if unit.split == "train" and size < wanted / 2 and size + len(unit.samples) <= 2 * wanted:
            unit.split = split
            size += len(unit.samples)


def _cover_every_split(units: list[Unit], splits: list[Split]) -> None:
    """Give a small class a sample in each split where chance gave it none, if it has spares."""
    for split in splits:
        by_split = {name: [unit for unit in units if unit.split == name] for name in splits}
        largest = max(by_split.values(), key=len)
        if not by_split[split] and (len(largest) > 1 or split == "train"):
            by_draw = largest[::-1] if split == "test" else largest
            half = sum(len(unit.samples) for unit in units) / 2  # of the class, which train keeps
            moved = min(by_draw, key=lambda unit: split != "train" and len(unit.samples) > half)
            moved.split = split
