"""Folders and archives behind one interface. An archive is read in place, never unpacked."""

import lzma
import os
import posixpath
import tarfile
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from paddleline.data.filenames import is_litter
from paddleline.data.text import decode_text, tidy
from paddleline.errors import UserError

GIGABYTE = 10**9
MAX_FILE_BYTES = 2 * GIGABYTE
MAX_UNPACKED_BYTES = 1000 * GIGABYTE
MAX_EXPANSION = 100  # times the archive's own size; applies past the first gigabyte
MAX_MEMBERS = 20_000_000

_ZIP_UTF8_FLAG = 0x800
_ARCHIVE_FAULTS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


class Source(ABC):
    """Files by their relative POSIX names. A folder's name ends in a slash."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Raises OSError for a fault of this one file."""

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


class Folder(Source):
    """Its paths are bytes, so names are UTF-8 in any locale."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._root = os.fsencode(path)

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._walk("", frozenset()))

    @property
    def linked_folders(self) -> list[str]:
        folders = (name[:-1] for name in self.names if name.endswith("/"))
        return [name for name in folders if os.path.islink(self._locate(name))]

    def has(self, name: str) -> bool:
        return os.path.isfile(self._locate(name))

    def read(self, name: str) -> bytes:
        with open(self._locate(name), "rb") as file:
            _refuse_huge(os.fstat(file.fileno()).st_size)
            return file.read()

    def _locate(self, name: str) -> bytes:
        return os.path.join(self._root, name.encode(errors="surrogateescape"))

    def _walk(self, prefix: str, ancestors: frozenset[bytes]) -> Iterator[str]:
        folder = os.path.realpath(self._locate(prefix))
        if folder in ancestors:  # a link back up the tree
            return
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            raise UserError(f"{self.path / prefix}: {error.strerror}.") from None
        for entry in entries:
            if is_litter(name := entry.name.decode(errors="surrogateescape")):
                continue
            if entry.is_dir():
                yield f"{prefix}{name}/"
                yield from self._walk(f"{prefix}{name}/", ancestors | {folder})
            elif entry.is_file() or entry.is_symlink():
                yield prefix + name


class _Archive(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._members: dict[str, tuple[int, int]] = {}  # name: position, size
        self._limit = min(MAX_UNPACKED_BYTES, max(GIGABYTE, MAX_EXPANSION * path.stat().st_size))
        self._unpacked = self._count = 0
        try:
            self._index()
        except (*_ARCHIVE_FAULTS, OSError) as error:
            raise UserError(f"{path} is truncated or damaged ({error}). Copy it again.") from None

    @abstractmethod
    def _index(self) -> None: ...

    @abstractmethod
    def _read(self, position: int, size: int) -> bytes: ...

    def _add(self, raw_name: str, is_folder: bool, position: int, size: int) -> None:
        name = raw_name.replace("\\", "/")
        if name.startswith("/") or name[1:3] == ":/" or ".." in name.split("/"):
            raise UserError(f"{self.path}: the member {raw_name} points outside the archive.")
        self._unpacked += size
        self._count += 1
        if self._unpacked > self._limit or self._count > MAX_MEMBERS:
            raise UserError(
                f"{self.path} unpacks past the limit for an archive of its size "
                f"({self._limit / GIGABYTE:.0f} GB, {MAX_MEMBERS:,} files). "
                "If you trust it, unpack it and give the folder."
            )
        name = posixpath.normpath(name)
        if not any(map(is_litter, name.split("/"))):
            self._members[f"{name}/" if is_folder else name] = position, size

    @cached_property
    def names(self) -> list[str]:
        return sorted(self._members)

    def has(self, name: str) -> bool:
        return name in self._members

    def position(self, name: str) -> int:
        return self._members[name][0]

    def read(self, name: str) -> bytes:
        position, size = self._members[name]
        _refuse_huge(size)
        try:
            return self._read(position, size)
        except (*_ARCHIVE_FAULTS, RuntimeError) as error:  # RuntimeError: a zip's password
            raise OSError(str(error)) from None


class Zip(_Archive):
    def _index(self) -> None:
        self._zip = zipfile.ZipFile(self.path)
        members = self._zip.infolist()
        # Many archivers write names in the system's encoding; Python reads those as cp437.
        unmarked = [member for member in members if not member.flag_bits & _ZIP_UTF8_FLAG]
        names = decode_text("\n".join(member.filename for member in unmarked).encode("cp437"))
        respelled = dict(zip(unmarked, names.split("\n"), strict=False))
        for position, member in enumerate(members):
            name = respelled.get(member, member.filename)
            self._add(name, name.endswith(("/", "\\")), position, member.file_size)

    def _read(self, position: int, size: int) -> bytes:
        return self._zip.read(self._zip.infolist()[position])


class Tar(_Archive):
    def _index(self) -> None:
        self._tar = tarfile.open(self.path, encoding="utf-8")  # noqa: SIM115 (open for `read`)
        links = {}
        while member := self._tar.next():
            self._tar.members.clear()  # type: ignore[attr-defined]  # tarfile hoards every header
            self._add(member.name, member.isdir(), member.offset_data, member.size)
            if member.islnk() or member.issym():
                base = posixpath.dirname(member.name) if member.issym() else ""
                links[member.name] = posixpath.join(base, member.linkname)
        for link, target in links.items():
            name, target = posixpath.normpath(link), posixpath.normpath(target)
            if name in self._members:  # a link that leaves the archive reads as an empty file
                self._members[name] = self._members.get(target, (0, 0))

    def _read(self, position: int, size: int) -> bytes:
        assert self._tar.fileobj
        self._tar.fileobj.seek(position)
        return self._tar.fileobj.read(size)


def is_archive(path: Path) -> bool:
    suffixes = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
    return path.is_file() and (path.name.lower().endswith(suffixes) or tarfile.is_tarfile(path))


def open_source(path: Path) -> Source:
    if path.is_dir():
        return Folder(path)
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if not is_archive(path):
        raise UserError(
            f"{path} is not a folder, a zip or a tar archive. "
            "A label file goes in prepare.labels, with its images' folder in prepare.source."
        )
    return Zip(path) if path.suffix.lower() == ".zip" else Tar(path)


def _refuse_huge(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise OSError(f"the file is past the limit of {MAX_FILE_BYTES // GIGABYTE} GB")
