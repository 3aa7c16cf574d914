"""Whether a server's inputs are still like those that its model was validated on.

Each input gets a distance from the training samples. Drift is how much farther the latest inputs
lie than val's did. A rush of one class lies no farther, so it raises no alarm.
"""

import math
from collections import deque
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from paddleline.config.stored import Stored
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Tensors
from paddleline.deploy.bundle import Bundle
from paddleline.deploy.novelty import Novelty

DRIFT_FILE = "drift.json"
WINDOW = 200  # the latest inputs, and the most of val
LEAST_SAMPLES = 4  # to fit, and to compare with
LEAST_THRESHOLD = 0.5
STANDARD_ERRORS = 3


class Reference(Stored):
    usual: Any  # what the task's `Novelty` keeps of the training samples
    distances: list[float]  # of val's samples


def write_reference(
    novelty: Novelty, train: BaseSplit, val: BaseSplit, rules: Any, bundle: Path
) -> None:
    """Where train has too few samples that val lacks, half of val takes its place."""
    random = np.random.default_rng(0)
    held = random.permutation(len(val))
    in_val = val.digests()
    split = train
    known = [row for row in random.permutation(len(train)) if train.digest(row) not in in_val]
    if len(known) < len(held) / 2:
        split = val
        known, held = held[::2].tolist(), held[1::2]
    if min(len(known), len(held)) < LEAST_SAMPLES:
        return

    def sketches(own: BaseSplit, rows: Any) -> list[np.ndarray]:
        return [novelty.sketch(own.example(int(row), rules)) for row in rows]

    usual = novelty.fitted(sketches(split, known[: novelty.fitted_samples]))
    distances = novelty.distances(usual, sketches(val, held[:WINDOW]))
    Reference(usual=usual, distances=distances.tolist()).write(bundle / DRIFT_FILE)


def read_reference(bundle: Bundle, folder: Path) -> Reference | None:
    """A bundle may be too old to have one, or have left it behind."""
    if DRIFT_FILE not in bundle.checksums or not (folder / DRIFT_FILE).exists():
        return None
    return Reference.read(bundle.intact(folder, DRIFT_FILE))


class DriftMonitor:
    """A request leaves only a sketch. Distances are worked out when they are asked for."""

    def __init__(self, novelty: Novelty, reference: Reference) -> None:
        self._novelty = novelty
        self._reference = reference
        self._sketches: deque[np.ndarray] = deque(maxlen=WINDOW)
        self._distances: deque[float] = deque(maxlen=WINDOW)
        self._lock = Lock()

    def add(self, inputs: Tensors) -> None:
        self._sketches.append(self._novelty.sketch(inputs))

    def figure(self) -> float:
        """Cliff's delta: 0 if they lie no farther than val's, and 1 if each lies past them all."""
        with self._lock:
            new = [self._sketches.popleft() for _ in range(len(self._sketches))]
            if new:
                self._distances.extend(self._novelty.distances(self._reference.usual, new))
            signs = np.sign(np.subtract.outer(list(self._distances), self._reference.distances))
        return max(0, float(signs.mean())) if signs.size else 0

    def threshold(self) -> float:
        """Higher while there are few inputs, by the spread of the Mann-Whitney statistic."""
        ours = max(1, min(WINDOW, len(self._distances) + len(self._sketches)))
        theirs = len(self._reference.distances)
        spread = math.sqrt((ours + theirs + 1) / (3 * ours * theirs))
        return min(1, max(LEAST_THRESHOLD, STANDARD_ERRORS * spread))
