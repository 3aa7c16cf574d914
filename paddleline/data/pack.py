"""Many small records in two files: the bytes end to end, and an index. Read by memory mapping."""

import hashlib
import zlib
from copy import copy
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

_INDEX = np.dtype(
    [("digest", "V16"), ("offset", "<u8"), ("size", "<u4"), ("crc", "<u4"), ("shape", "<u4", 2)]
)


def digest_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


class Record(NamedTuple):
    data: bytes
    shape: tuple[int, int] = (0, 0)  # of a raw array, whose bytes do not say


def pack_files(stem: Path) -> tuple[Path, Path]:
    return stem.with_suffix(".bin"), stem.with_suffix(".index.npy")


class PackWriter:
    """Takes `count` records in any order."""

    def __init__(self, stem: Path, count: int) -> None:
        stem.parent.mkdir(parents=True, exist_ok=True)
        data, self._index_path = pack_files(stem)
        data.unlink(missing_ok=True)  # it may be linked to a file that must not change
        self._file = data.open("wb")
        self._index = np.zeros(count, _INDEX)
        self._offset = 0

    def put(self, row: int, digest: bytes, record: Record) -> None:
        size = self._file.write(record.data)
        self._index[row] = digest, self._offset, size, zlib.crc32(record.data), record.shape
        self._offset += size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()
        self._index_path.unlink(missing_ok=True)
        if not any(error):
            np.save(self._index_path, self._index)


class Pack:
    def __init__(self, stem: Path) -> None:
        data, index = pack_files(stem)
        self.index = np.load(index)
        self._data = np.asarray(np.memmap(data, mode="r")) if data.stat().st_size else np.empty(0)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, row: int) -> Record:
        _, offset, size, _, shape = self.index[row].item()
        return Record(self._data[offset : offset + size].tobytes(), (int(shape[0]), int(shape[1])))

    def view(self, row: int) -> np.ndarray:
        """A record's bytes without a copy, for reading a small part of a large one."""
        _, offset, size, _, _ = self.index[row].item()
        return self._data[offset : offset + size]

    def taken(self, rows: np.ndarray) -> Self:
        part = copy(self)
        part.index = self.index[rows]
        return part

    def is_intact(self, row: int) -> bool:
        return bool(zlib.crc32(self[row].data) == self.index["crc"][row])
