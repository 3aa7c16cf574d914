"""Reads the packed splits that the preprocess stage wrote."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from paddleline.config.preprocess import Preprocessing
from paddleline.data.decode import Pixels, decode_plain
from paddleline.data.pack import Pack, digest_of
from paddleline.data.resize import evaluation_view
from paddleline.tasks.task import Labels

INFO_FILE = "cache.json"


class CacheInfo(BaseModel):
    task: str
    classes: list[str]
    preprocessing: Preprocessing


def labels_file(stem: Path) -> Path:
    return stem.with_suffix(".labels.npy")


class PackedSplit:
    def __init__(self, stem: Path) -> None:
        self._pack = Pack(stem)
        self.labels: Labels = np.load(labels_file(stem))

    def __len__(self) -> int:
        return len(self._pack)

    def identity(self) -> bytes:
        """Differs whenever an image, its stored pixels or its labels do."""
        return digest_of(self._pack.index.tobytes() + self.labels.tobytes())

    def image(self, row: int) -> Pixels:
        data, shape = self._pack[row]
        return np.frombuffer(data, np.uint8).reshape(*shape, 3) if shape[0] else decode_plain(data)

    def evaluation_batches(
        self, rules: Preprocessing, batch_size: int, rows: Sequence[int] | None = None
    ) -> Iterator[NDArray[np.uint8]]:
        rows = range(len(self)) if rows is None else rows
        for start in range(0, len(rows), batch_size):
            batch = rows[start : start + batch_size]
            yield np.stack([evaluation_view(self.image(row), rules) for row in batch])

    def sample_views(
        self, rules: Preprocessing, count: int, batch_size: int
    ) -> list[NDArray[np.uint8]]:
        """The same random images on every call, in batches of nearly equal size."""
        rows = np.random.default_rng(0).permutation(len(self))[:count].tolist()
        views = next(self.evaluation_batches(rules, len(rows), rows))
        return np.array_split(views, -(-len(rows) // batch_size))

    def file(self, row: int) -> bytes:
        """The user's file as it came, in a pack of originals."""
        return self._pack[row].data


@dataclass(frozen=True)
class Cache:
    folder: Path
    info: CacheInfo
    train: PackedSplit
    val: PackedSplit

    def identity(self) -> str:
        classes = json.dumps(self.info.classes).encode()
        return hashlib.sha256(self.train.identity() + self.val.identity() + classes).hexdigest()


def open_cache(folder: Path) -> Cache:
    info = CacheInfo.model_validate_json((folder / INFO_FILE).read_bytes())
    return Cache(folder, info, PackedSplit(folder / "train"), PackedSplit(folder / "val"))


def open_originals(folder: Path) -> dict[str, PackedSplit]:
    """The held-out splits' image files: val, and test where there is one."""
    stems = (folder / "val", folder / "test")
    return {stem.name: PackedSplit(stem) for stem in stems if labels_file(stem).exists()}
