"""The members of zip and tar archives, read in place."""

import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

FAULTS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)
MAX_TAR_HEADER_BYTES = 1_000_000

_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_ZIP_MAGIC = b"PK\x03\x04"
_MAGIC = (_ZIP_MAGIC, b"\x1f\x8b", b"BZh9", b"\xfd7zXZ")
_TAR_MAGIC_AT = 257
_ZIPPED_DOCUMENTS = (".xlsx", ".ods", ".docx", ".numbers")
_ZIP_UTF8_FLAG = 0x800
_EXTENDED_HEADERS = b"LKxgX"  # long names and pax records, which tarfile reads whole


class Member(NamedTuple):
    name: str  # bytes of an unknown encoding are escaped as surrogates; a folder's ends in a slash
    position: int
    size: int
    link: str | None = None


class ZipReader:
    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except UnicodeDecodeError as error:
            raise zipfile.BadZipFile(f"the name {error.object!r} is not UTF-8") from None

    def members(self) -> Iterator[Member]:
        listed = self._zip.infolist()
        # Many archivers write names in the system's encoding; Python reads those as cp437.
        unmarked = {
            member: member.orig_filename.encode("cp437")
            for member in listed
            if not member.flag_bits & _ZIP_UTF8_FLAG
        }
        # One name can be UTF-8 by chance, as GBK's 猫 is, so they are judged together.
        together = b"/".join(unmarked.values())
        is_utf8 = together.decode(errors="ignore").encode() == together
        encoding = "utf-8" if is_utf8 else "ascii"
        for position, member in enumerate(listed):
            name = member.filename
            if member in unmarked:
                name = unmarked[member].decode(encoding, "surrogateescape")
            yield Member(name, position, member.file_size)

    def open(self, position: int) -> AbstractContextManager[IO[bytes]]:
        return self._zip.open(self._zip.infolist()[position])


class _StrictHeader(tarfile.TarInfo):
    """Raises on a damaged header, which tarfile takes for the end, and on an oversized one."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]  # the mark of the true end
            raise
        except tarfile.HeaderError as error:
            raise EOFError(error) from None

    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        if self.type in _EXTENDED_HEADERS and self.size > MAX_TAR_HEADER_BYTES:
            raise EOFError(f"a header claims a name of {self.size:,} bytes")
        return super()._proc_member(tar)  # type: ignore[misc]  # tarfile's hook for subclasses


class TarReader:
    def __init__(self, path: Path) -> None:
        self._tar = tarfile.open(path, encoding="utf-8", tarinfo=_StrictHeader)  # noqa: SIM115

    def members(self) -> Iterator[Member]:
        while member := self._tar.next():
            self._tar.members.clear()  # type: ignore[attr-defined]  # tarfile keeps every header
            link = None
            if member.linkname:
                base = posixpath.dirname(member.name) if member.issym() else ""
                link = posixpath.join(base, member.linkname)
            name = f"{member.name}/" if member.isdir() else member.name
            yield Member(name, member.offset_data, member.size, link)

    def open(self, position: int) -> AbstractContextManager[IO[bytes]]:
        file: Any = self._tar.fileobj
        file.seek(position)
        return nullcontext(file)


def is_archive(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in _ZIPPED_DOCUMENTS:
        return False
    head = _head(path)
    return (
        path.name.lower().endswith(_SUFFIXES)
        or head.startswith(_MAGIC)
        or head.startswith((b"ustar\0", b"ustar  \0"), _TAR_MAGIC_AT)
    )


def open_archive(path: Path) -> ZipReader | TarReader:
    is_zip = path.suffix.lower() == ".zip" or _head(path).startswith(_ZIP_MAGIC)
    return ZipReader(path) if is_zip else TarReader(path)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(tarfile.BLOCKSIZE)
