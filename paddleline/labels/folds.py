"""Deals training samples into folds, for data that is too small to spare a val split.

Each fold is scored by a model that was trained without it. The model that ships learns from all.
"""

from collections import Counter
from operator import attrgetter

from paddleline.labels.inspected import Inspected
from paddleline.labels.params import SplitParams
from paddleline.labels.splits import Unit, lookalike_of, units_of

ENOUGH_HELD_OUT = 300  # samples. Each further fold would cost a training run.
ENOUGH_GIVEN = 100  # samples of the user's own val, which is then the only fold


def assign_folds(samples: list[Inspected], params: SplitParams) -> None:
    """Move val into train, and set the fold of each sample that is to be held out."""
    pool = [sample for sample in samples if sample.entry.split != "test"]
    units = _units_to_hold_out(pool, params.seed)
    given = [unit for unit in units if any(own.entry.split == "val" for own in unit.samples)]
    folds = [given] if ENOUGH_GIVEN <= _size(given) < len(pool) else _dealt(units, params.folds)
    held_out = 0
    for number, fold in enumerate(filter(None, folds)):
        if held_out >= ENOUGH_HELD_OUT:
            break
        held_out += _size(fold)
        for unit in fold:
            for sample in unit.samples:
                sample.fold = number
    for sample in pool:
        sample.entry.split = "train"


def _units_to_hold_out(pool: list[Inspected], seed: int) -> list[Unit]:
    """Lookalikes stay together, unless a fixed camera makes most of a class look alike.

    A class's only unit is never held out, as nothing would be left to learn the class from.
    """
    for content in (lookalike_of, attrgetter("picture"), attrgetter("digest")):
        units = units_of(pool, seed, content)
        counts = Counter(label for unit in units for label in _labels(unit))
        spare = [unit for unit in units if all(counts[label] > 1 for label in _labels(unit))]
        if _size(spare) > len(pool) / 2:
            break
    return spare


def _dealt(units: list[Unit], count: int) -> list[list[Unit]]:
    """Each unit goes to the fold that has least of its classes, and then least of all."""
    folds: list[list[Unit]] = [[] for _ in range(count)]
    held: list[Counter[str | None]] = [Counter() for _ in range(count)]  # None counts all samples
    for unit in sorted(units, key=lambda own: (-len(own.samples), own.draw)):
        labels = _labels(unit)
        loads = [(sum(own[label] for label in labels), own[None]) for own in held]
        emptiest = loads.index(min(loads))
        folds[emptiest].append(unit)
        held[emptiest].update(dict.fromkeys([*labels, None], len(unit.samples)))
    return folds


def _labels(unit: Unit) -> set[str]:
    return {label for sample in unit.samples for label in sample.entry.labels}


def _size(units: list[Unit]) -> int:
    return sum(len(unit.samples) for unit in units)
