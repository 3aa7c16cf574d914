"""Whether a server's inputs are still like those that its model was validated on.

Each input gets a Mahalanobis distance from the training samples, in the model's own features. Drift
is how much farther the latest inputs lie than val's did. A rush of one class lies no farther, so it
raises no alarm. The distance to the nearest sample, and statistics of colour and texture, could not
tell street scenes from flowers.
"""

import math
from base64 import b64decode, b64encode
from collections import deque
from dataclasses import dataclass
from functools import cached_property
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
KNOWN_SAMPLES = (256, 1024)  # the fewest and the most. In between, as many as take
KNOWN_MACS = 5e11
MOST_AXES = 256
LEAST_SAMPLES = 4  # to know, and to compare with
SHRINKAGE = 0.1  # of the features' mean variance
LEAST_THRESHOLD = 0.4
STANDARD_ERRORS = 3
SECONDS_PER_READING = 2  # far below Prometheus's usual timeout


class Reference(Stored):
    tensor: str  # of the ONNX file
    patch: str  # in hex. Appended to that file's bytes, it makes the tensor an output.
    spread: str  # of the training samples' features: see `_spread_of`. Float16, in base64.
    distances: list[float]  # of val's samples


class _Features:
    """A deployment has no onnx to edit a graph with, but protobuf merges what is appended."""

    def __init__(self, file: Path, tensor: str, patch: str, threads: int | None) -> None:
        self._session = cpu_session(file.read_bytes() + bytes.fromhex(patch), threads)
        self._tensor = tensor

    def __call__(self, inputs: Tensors) -> np.ndarray:
        (values,) = self._session.run([self._tensor], stack([inputs]))
        row = pooled(values)
        return row / (np.linalg.norm(row) or 1)


def _spread_of(rows: np.ndarray) -> np.ndarray:
    """Their mean, and then each principal axis, scaled by how much a step along it is excused."""
    _, lengths, axes = np.linalg.svd(rows - rows.mean(0), full_matrices=False)
    variances = np.square(lengths)
    ridge = SHRINKAGE * variances.sum() / rows.shape[1] or 1
    excused = np.sqrt(variances / (variances + ridge))
    return np.vstack([rows.mean(0), excused[:MOST_AXES, None] * axes[:MOST_AXES]]).astype("<f2")


def _distance(features: np.ndarray, spread: np.ndarray) -> float:
    centred = features - spread[0]
    return float(np.square(centred).sum() - np.square(spread[1:] @ centred).sum())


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
    known = rows[: int(np.clip(KNOWN_MACS / max(info.macs, 1), *KNOWN_SAMPLES))]
    spread = _spread_of(np.array([features(home.example(row, rules)) for row in known]))
    distances = [_distance(features(val.example(row, rules)), spread) for row in held[:WINDOW]]
    reference = Reference(
        tensor=tensor, patch=patch, spread=b64encode(spread.tobytes()).decode(), distances=distances
    )
    reference.write(bundle / DRIFT_FILE)


@dataclass
class _Seen:
    inputs: Tensors | None
    distance: float | None = None


class DriftMonitor:
    """A request only leaves its inputs here. The network runs on them when the figure is read."""

    def __init__(self, bundle: Bundle, folder: Path) -> None:
        self._file = folder / ONNX_FILE
        self._reference = Reference.read(bundle.intact(folder, DRIFT_FILE))
        self._spread = np.frombuffer(b64decode(self._reference.spread), "<f2").astype(np.float32)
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
            latest = self._latest.copy()
            deadline = perf_counter() + SECONDS_PER_READING
            for seen in reversed(latest):
                if seen.inputs and perf_counter() < deadline:
                    features = self._features(seen.inputs)
                    seen.distance = _distance(features, self._spread.reshape(-1, len(features)))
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
