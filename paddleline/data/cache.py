"""Reads the packed splits that the preprocess stage wrote."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from paddleline.config.preprocess import Preprocessing
from paddleline.data.decode import Pixels, decode_plain
from paddleline.data.pack import Pack, digest_of
from paddleline.data.resize import evaluation_view
from paddleline.tasks.task import NO_LABEL, Labels

INFO_FILE = "cache.json"
HINTS_FILE, UNLABELLED = "hints.npy", "unlabelled"  # in a teacher's folder


class CacheInfo(BaseModel):
    task: str
    classes: list[str]
    preprocessing: Preprocessing

    def at_size(self, size: int) -> Self:
        return self.model_copy(update={"preprocessing": self.preprocessing.at_size(size)})


def labels_file(stem: Path) -> Path:
    return stem.with_suffix(".labels.npy")


class PackedSplit:
    hints: np.ndarray | None = None  # a teacher's features, by row

    def __init__(self, stem: Path) -> None:
        self._pack = Pack(stem)
        self.labels: Labels = np.load(labels_file(stem))

    def __len__(self) -> int:
        return len(self._pack)

    def identity(self) -> bytes:
        """Differs whenever an image, its stored pixels or its labels do."""
        return digest_of(self._pack.index.tobytes() + self.labels.tobytes())

    def digests(self) -> set[bytes]:
        """Of the images' files."""
        return set(self._pack.index["digest"].tolist())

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


class TaughtSplit(PackedSplit):
    """With a teacher's hints. Any images that the teacher labelled follow the user's."""

    def __init__(self, stem: Path, teacher: Path) -> None:
        super().__init__(stem)
        self.hints: np.ndarray = np.load(teacher / HINTS_FILE, mmap_mode="r")
        has_more = len(self.hints) > len(self._pack)
        self._more = PackedSplit(teacher / UNLABELLED) if has_more else None
        if self._more:
            own, more = self.labels, self._more.labels
            self.labels = np.full((len(self), max(own.shape[1], more.shape[1])), NO_LABEL, np.int32)
            self.labels[: len(own), : own.shape[1]] = own
            self.labels[len(own) :, : more.shape[1]] = more

    def __len__(self) -> int:
        return len(self.hints)

    def identity(self) -> bytes:
        return digest_of(super().identity() + hashlib.sha256(self.hints.data).digest())

    def image(self, row: int) -> Pixels:
        if self._more and row >= len(self._pack):
            return self._more.image(row - len(self._pack))
        return super().image(row)


@dataclass(frozen=True)
class Cache:
    folder: Path
    info: CacheInfo
    train: PackedSplit
    val: PackedSplit
    hints_folder: Path | None = None

    def identity(self) -> str:
        classes = json.dumps(self.info.classes).encode()
        return hashlib.sha256(self.train.identity() + self.val.identity() + classes).hexdigest()


def open_cache(folder: Path, hints_folder: Path | None = None) -> Cache:
    info = CacheInfo.model_validate_json((folder / INFO_FILE).read_bytes())
    if hints_folder and (hints_folder / HINTS_FILE).exists():
        train: PackedSplit = TaughtSplit(folder / "train", hints_folder)
    else:
        train = PackedSplit(folder / "train")
    return Cache(folder, info, train, PackedSplit(folder / "val"), hints_folder)


def open_originals(folder: Path) -> dict[str, PackedSplit]:
    """The held-out splits' image files: val, and test where there is one."""
    stems = (folder / "val", folder / "test")
    return {stem.name: PackedSplit(stem) for stem in stems if labels_file(stem).exists()}
