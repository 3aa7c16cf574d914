"""Whether a server's inputs are still like those that its model was validated on.

Each input gets a distance from the training samples, in the model's own features. Drift is how
much farther the latest inputs lie than val's did. A rush of one class lies no farther, so it raises
no alarm. Statistics of colour and texture are cheaper, but could not tell pedestrians from flowers.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from time import perf_counter
from typing import Any

import numpy as np

from paddleline.config.stored import Stored
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Tensors, stack
from paddleline.deploy.bundle import Bundle
from paddleline.models.features import feature_tensor, pooled
from paddleline.models.info import ONNX_FILE
from paddleline.models.runtime import cpu_session

DRIFT_FILE = "drift.json"
WINDOW = 100  # the latest inputs, and the most of val
KNOWN_SAMPLES = 256
LEAST_SAMPLES = 4  # to know, and to compare with
AXES = 64  # that are kept of the features
LEAST_THRESHOLD = 0.5
STANDARD_ERRORS = 3
SECONDS_PER_READING = 2  # far below Prometheus's usual timeout


class Reference(Stored):
    tensor: str  # of the ONNX file
    patch: str  # in hex. Appended to that file's bytes, it makes the tensor an output.
    known: list[list[float]]  # training samples' features, as `_projected` gives them
    distances: list[float]  # of val's samples


class _Features:
    """A deployment has no onnx to edit a graph with, but protobuf merges what is appended."""

    def __init__(self, file: Path, tensor: str, patch: str, threads: int | None) -> None:
        self._session = cpu_session(file.read_bytes() + bytes.fromhex(patch), threads)
        self._tensor = tensor

    def __call__(self, inputs: Tensors) -> np.ndarray:
        (values,) = self._session.run([self._tensor], stack([inputs]))
        return _projected(pooled(values))


def _projected(features: np.ndarray) -> np.ndarray:
    """At random, which keeps angles, takes little room, and gives no sample away."""
    projected: np.ndarray = features @ _signs(len(features)) / (np.linalg.norm(features) or 1)
    return projected


@cache
def _signs(width: int) -> np.ndarray:
    return 2.0 * np.random.RandomState(0).randint(2, size=(width, AXES)) - 1  # a frozen stream


def _distances(known: np.ndarray, rows: Iterable[np.ndarray]) -> list[float]:
    return [float(np.linalg.norm(known - row, axis=1).min()) for row in rows]


def write_reference(bundle: Path, info: Any, train: BaseSplit, val: BaseSplit) -> None:
    """Where train has too few samples that val lacks, half of val takes its place."""
    import onnx  # which a deployment lacks

    rules = info.preprocessing
    random = np.random.default_rng(0)
    in_val, held = val.digests(), random.permutation(len(val)).tolist()
    home = train
    rows = [
        row for row in random.permutation(len(train)).tolist() if train.digest(row) not in in_val
    ]
    if len(rows) < len(held) / 2:
        home, rows, held = val, held[::2], held[1::2]
    is_plain = rules.stacks_samples and not info.further_networks()
    if not is_plain or min(len(rows), len(held)) < LEAST_SAMPLES:
        return
    tensor = feature_tensor(onnx.load(bundle / ONNX_FILE), val.inputs(held[:1], rules))
    graph = onnx.GraphProto(output=[onnx.ValueInfoProto(name=tensor)])
    patch = onnx.ModelProto(graph=graph).SerializeToString().hex()
    features = _Features(bundle / ONNX_FILE, tensor, patch, None)
    known = np.round([features(home.example(row, rules)) for row in rows[:KNOWN_SAMPLES]], 3)
    distances = _distances(known, (features(val.example(row, rules)) for row in held[:WINDOW]))
    reference = Reference(tensor=tensor, patch=patch, known=known.tolist(), distances=distances)
    (bundle / DRIFT_FILE).write_text(reference.model_dump_json())


@dataclass
class _Seen:
    inputs: Tensors | None
    distance: float | None = None


class DriftMonitor:
    """A request only leaves its inputs here. The network runs on them when the figure is read."""

    def __init__(self, bundle: Bundle, folder: Path) -> None:
        self._file = folder / ONNX_FILE
        self._reference = Reference.read(bundle.intact(folder, DRIFT_FILE))
        self._latest: deque[_Seen] = deque(maxlen=WINDOW)
        self._count = 0  # of the distances behind the last figure
        self._lock = Lock()

    @staticmethod
    def is_possible(bundle: Bundle, folder: Path) -> bool:
        """A bundle may be too old, or have left a file behind."""
        has_files = all((folder / name).exists() for name in (DRIFT_FILE, ONNX_FILE))
        return has_files and DRIFT_FILE in bundle.checksums

    def add(self, inputs: Tensors) -> None:
        self._latest.append(_Seen(inputs))

    def figure(self) -> float:
        """Cliff's delta: 0 if they lie no farther than val's, and 1 if each lies past them all."""
        with self._lock:
            latest, known = self._latest.copy(), np.array(self._reference.known)
            deadline = perf_counter() + SECONDS_PER_READING
            for seen in reversed(latest):
                if seen.inputs and perf_counter() < deadline:
                    (seen.distance,) = _distances(known, [self._features(seen.inputs)])
                    seen.inputs = None
            distances = [seen.distance for seen in latest if seen.distance is not None]
            self._count = len(distances)
        signs = np.sign(np.subtract.outer(distances, self._reference.distances))
        return max(0, float(signs.mean())) if distances else 0

    def threshold(self) -> float:
        """For the last figure. Few inputs raise it, by the Mann-Whitney statistic's spread."""
        ours, theirs = max(1, self._count), len(self._reference.distances)
        spread = math.sqrt((ours + theirs + 1) / (3 * ours * theirs))
        return min(1, max(LEAST_THRESHOLD, STANDARD_ERRORS * spread))

    @cached_property
    def _features(self) -> _Features:
        return _Features(self._file, self._reference.tensor, self._reference.patch, threads=1)
