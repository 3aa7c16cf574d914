"""Folders and archives behind one interface. An archive is read in place, never unpacked."""

import os
import posixpath
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from paddleline.data.files import ANY_FILES, SampleFiles
from paddleline.errors import UserError
from paddleline.outputs import LEDGER
from paddleline.sources.archives import FAULTS, Member, is_archive, open_archive
from paddleline.sources.filenames import is_litter, may_be_hidden_class
from paddleline.sources.text import guess_encoding, tidy

GIGABYTE = 10**9
MAX_UNPACKED_BYTES = 1000 * GIGABYTE
MAX_EXPANSION = 100  # times the archive's own size; applies past the first gigabyte
MAX_MEMBERS = 20_000_000
FREE_MEMBERS = 50_000
BYTES_PER_MEMBER = 40  # past the free members; the smallest real sample compresses to more

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_HIDDEN = "the folder is hidden, so its {}s are left out. Rename it to use them"


class Source(ABC):
    """Files by their relative POSIX names. A folder's name ends in a slash.

    `skipped` and `guessed` are known once `names` has been read.
    """

    def __init__(
        self, path: Path, name_encoding: str | None = None, samples: SampleFiles = ANY_FILES
    ) -> None:
        self.path = path
        self.samples = samples
        self.name_encoding = name_encoding
        self.skipped: dict[str, str] = {}  # name: cause
        self.guessed: tuple[str, str] | None = None  # a name, and the encoding guessed for it
        self._code_page: str | None = None

    @property
    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def size(self, name: str) -> int: ...

    @abstractmethod
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """Read at most `size` bytes: a tar goes on with its next member."""

    def read(self, name: str, limit: int | None = None) -> bytes:
        """Return a sample's bytes or, with `limit`, the first bytes of any file.

        Raises OSError or BadInput for a fault of this one file.
        """
        size = self.size(name)
        try:
            with self.open(name) as file:
                if limit is None:
                    return self.samples.read(file, size)
                return file.read(min(size, limit))
        except (*FAULTS, RuntimeError) as error:  # RuntimeError: a zip's password
            raise OSError(str(error)) from None

    def encoding_of(self, text: bytes) -> str:
        """Its files that are not in Unicode share one code page, so their classes are alike."""
        encoding = guess_encoding(text)
        if not encoding.startswith("utf"):
            encoding = self._code_page = self._code_page or encoding
        return encoding

    def position(self, name: str) -> int:
        """Read files in this order: a compressed archive is slow to go back in."""
        return 0

    def find(self, name: str) -> str | None:
        """The file that `name` means, allowing for letter case and the form of accents."""
        return name if self.has(name) else self._folded.get(tidy(name).casefold())

    @cached_property
    def _folded(self) -> dict[str, str | None]:
        folded: dict[str, str | None] = {}
        for name in self.names:
            key = tidy(name).casefold()
            folded[key] = None if key in folded else name  # None: ambiguous
        return folded

    def _respell(self, names: Collection[str]) -> dict[str, str]:
        """Return a readable form of each name that is not UTF-8."""
        odd = sorted(name for name in names if not name.isascii() and _ESCAPED_BYTE.search(name))
        if not odd:
            return {}
        parts = {part for name in odd for part in name.split("/") if _ESCAPED_BYTE.search(part)}
        encoding = self.name_encoding or guess_encoding(_stored("\n".join(odd)))
        readable = {part: _stored(part).decode(encoding, "surrogateescape") for part in parts}
        respelled = {name: "/".join(readable.get(p, p) for p in name.split("/")) for name in odd}
        if not self.name_encoding:
            self.guessed = respelled[odd[0]], encoding
        return {old: new for old, new in respelled.items() if new not in names}


class Folder(Source):
    """Its paths are bytes, so names are UTF-8 in any locale."""

    def __init__(
        self, path: Path, name_encoding: str | None = None, samples: SampleFiles = ANY_FILES
    ) -> None:
        super().__init__(path, name_encoding, samples)
        self._root = os.fsencode(path)

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._on_disk)

    @property
    def pipes(self) -> list[str]:
        """And devices, which have no end to read to either."""
        odd = (n for n in [*self.names, *self.skipped] if not n.endswith("/") and not self.has(n))
        return [name for name in odd if os.path.exists(self._locate(name))]

    def has(self, name: str) -> bool:
        return os.path.isfile(self._locate(name))

    def size(self, name: str) -> int:
        status = os.stat(self._locate(name))
        if not stat.S_ISREG(status.st_mode):  # reading a pipe would never end
            raise OSError("it is not a regular file")
        return status.st_size

    def open(self, name: str) -> IO[bytes]:
        return open(self._locate(name), "rb")

    def _locate(self, name: str) -> bytes:
        on_disk = name if name.isascii() else self._on_disk.get(name, name)
        return os.path.join(self._root, _stored(on_disk))

    @cached_property
    def _on_disk(self) -> dict[str, str]:
        found = set(self._walk())
        respelled = self._respell(found)
        return {respelled.get(name, name): name for name in found}

    def _walk(self) -> Iterator[str]:
        pending: list[tuple[str, frozenset[bytes]]] = [("", frozenset())]
        while pending:
            prefix, ancestors = pending.pop()
            folder = os.path.realpath(os.path.join(self._root, _stored(prefix)))
            if folder in ancestors:  # a link back up the tree
                continue
            for entry in self._entries(folder, prefix):
                name = entry.name.decode(errors="surrogateescape")
                if is_litter(name):
                    if may_be_hidden_class(name) and self._holds_samples(entry.path):
                        self.skipped[f"{prefix}{name}/"] = _HIDDEN.format(self.samples.noun)
                elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path):
                    yield prefix + name
                elif os.path.isdir(entry.path):
                    yield f"{prefix}{name}/"
                    pending.append((f"{prefix}{name}/", ancestors | {folder}))
                elif self.samples.has_suffix(name):
                    yield prefix + name  # to be counted among the unusable samples
                else:
                    self.skipped[prefix + name] = "it leads to no file or folder"

    def _holds_samples(self, folder: bytes) -> bool:
        _, _, files = next(os.walk(folder), (b"", [], []))
        return any(self.samples.has_suffix(os.fsdecode(file)) for file in files)

    def _entries(self, folder: bytes, prefix: str) -> list[os.DirEntry[bytes]]:
        try:
            return list(os.scandir(folder))
        except OSError as error:
            if not prefix:
                raise UserError(f"{self.path}: {error.strerror}.") from None
            self.skipped[prefix] = f"the folder cannot be read ({error.strerror})"
            return []


class Archive(Source):
    def __init__(
        self, path: Path, name_encoding: str | None = None, samples: SampleFiles = ANY_FILES
    ) -> None:
        super().__init__(path, name_encoding, samples)
        self._members: dict[str, Member] = {}
        try:
            self._reader = open_archive(path)
            members = list(self._within_limits(self._reader.members()))
        except (*FAULTS, OSError) as error:
            raise UserError(f"{path} is truncated or damaged ({error}). Copy it again.") from None
        respelled = self._respell({member.name for member in members})
        for member in members:
            self._add(respelled.get(member.name, member.name), member)
        for name, member in list(self._members.items()):
            if member.link:
                self._follow(name, posixpath.normpath(respelled.get(member.link, member.link)))

    @cached_property
    def names(self) -> list[str]:
        return sorted(name for name in self._members if not name.endswith(LEDGER))

    def has(self, name: str) -> bool:
        return name in self._members

    def size(self, name: str) -> int:
        return self._members[name].size

    def position(self, name: str) -> int:
        return self._members[name].position

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        return self._reader.open(self.position(name))

    def _within_limits(self, members: Iterator[Member]) -> Iterator[Member]:
        packed = self.path.stat().st_size
        unpacked = 0
        most_bytes = min(MAX_UNPACKED_BYTES, max(GIGABYTE, MAX_EXPANSION * packed))
        most_members = min(MAX_MEMBERS, max(FREE_MEMBERS, packed // BYTES_PER_MEMBER))
        for count, member in enumerate(members, 1):
            unpacked += member.size
            if unpacked > most_bytes or count > most_members:
                raise UserError(
                    f"{self.path} unpacks past the limit for an archive of its size "
                    f"({most_bytes / GIGABYTE:.0f} GB, {most_members:,} files). "
                    "If you trust it, unpack it and give the folder."
                )
            yield member

    def _add(self, written: str, member: Member) -> None:
        name = written.replace("\\", "/")
        if name.startswith("/") or name[1:3] == ":/" or ".." in name.split("/"):
            raise UserError(f"{self.path}: the member {written} points outside the archive.")
        folder, _, file = name.rpartition("/")
        prefix, litter = _tidied(folder)
        if not litter and (file == LEDGER or not is_litter(file)) and (prefix or file):
            self._members[prefix + file] = member
        elif self.samples.has_suffix(file) and len(litter) == 1 and may_be_hidden_class(litter[0]):
            self.skipped[prefix] = _HIDDEN.format(self.samples.noun)

    def _follow(self, link: str, target: str) -> None:
        """A link that leads to no member stays an empty file."""
        if target in self._members:
            self._members[link] = self._members[target]
        elif not self.samples.has_suffix(link):
            del self._members[link]
            self.skipped[link] = "it is a link that leads to no file in the archive"


def source_and_labels(path: Path, root: Path | None = None) -> tuple[Path, Path | None]:
    """Read one path as a source, or as a label file whose samples' paths start at `root`."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if root is None and (path.is_dir() or is_archive(path)):
        return path, None
    return root or path.parent, path


def open_source(
    path: Path, name_encoding: str | None = None, samples: SampleFiles = ANY_FILES
) -> Source:
    if path.is_dir():
        return Folder(path, name_encoding, samples)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if not is_archive(path):
        raise UserError(
            f"{path} is not a folder, a zip or a tar archive. "
            f"A label file goes in prepare.labels, with its {samples.noun}s' folder in "
            "prepare.source."
        )
    status = path.stat()
    return _listed(
        path, name_encoding, samples, (status.st_ino, status.st_size, status.st_ctime_ns)
    )


@lru_cache(maxsize=1)
def _listed(
    path: Path, name_encoding: str | None, samples: SampleFiles, version: object
) -> Archive:
    """Each task in turn looks at the data, and a large archive takes seconds to list."""
    return Archive(path, name_encoding, samples)


@lru_cache
def _tidied(folder: str) -> tuple[str, list[str]]:
    """Return a folder's plain form, to put before a file's name, and the litter in it."""
    parts = [part for part in folder.split("/") if part not in ("", ".")]
    return "".join(f"{part}/" for part in parts), list(filter(is_litter, parts))


def _stored(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
