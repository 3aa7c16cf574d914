"""How commands write into users' folders. They replace only what they wrote, as they wrote it."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath

from paddleline.errors import UserError

LEDGER = ".paddleline-written"  # JSON lines: a path within the folder, and its SHA-256
IMAGES = "images"  # the subfolder for copies of a user's samples


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        ledger = path / LEDGER
        with self._naming_faults():
            self._written = parse_ledger(ledger.read_bytes()) if ledger.is_file() else {}

    def has_written(self, name: str) -> bool:
        return name in self._written

    def is_free(self, name: str) -> bool:
        """Whether nothing has this name, or only a file of ours that nobody has changed."""
        file = self.path / name
        if not os.path.lexists(file):
            return True
        if name not in self._written or not file.is_file():
            return False
        with self._naming_faults():
            return _checksum_of(file) == self._written[name]

    def free_name(self, name: str) -> str:
        """`name` if that is free, or else the first that is of `name-2`, `name-3` and so on."""
        path = PurePosixPath(name)
        numbered = (str(path.with_stem(f"{path.stem}-{number}")) for number in count(2))
        return name if self.is_free(name) else next(filter(self.is_free, numbered))

    def unused_names(self, stem: str, *endings: str) -> list[str]:
        """For the first of `stem`, `stem-2` and so on with which no such file exists."""
        stems = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        choices = ([own + ending for ending in endings] for own in stems)
        return next(own for own in choices if not any(os.path.lexists(self.path / n) for n in own))

    def require_free(self, name: str) -> None:
        if not self.is_free(name):
            cause = "has been edited" if name in self._written else "already exists"
            raise UserError(
                f"{self.path / name} {cause}, and would be lost. Move it, or name another --out."
            )

    def write(self, name: str, data: bytes) -> Path:
        self.require_free(name)
        file = self.path / name
        draft = file.with_name(f".paddleline-{os.getpid()}")
        with self._naming_faults():
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            draft.replace(file)  # so that it is never half written, nor written through a link
            self._note(name, checksum(data))
        return file

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """For a new file that grows. What it holds is kept if the work is interrupted."""
        file = self.path / name
        with self._naming_faults():
            self.path.mkdir(parents=True, exist_ok=True)
            file.touch(exist_ok=False)
        try:
            yield file
        finally:
            self._note(name, _checksum_of(file))

    def write_beside(self, name: str, data: bytes) -> Path:
        """Under another name, if a user's file has this one."""
        return self.write(self.free_name(name), data)

    def _note(self, name: str, digest: str) -> None:
        if self._written.get(name) != digest:
            self._written[name] = digest
            with (self.path / LEDGER).open("a") as ledger:
                print(json.dumps([name, digest]), file=ledger)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"{self.path}: {error.strerror}. Name another with --out.") from None


def write_file(path: Path, data: bytes) -> None:
    """For a command whose output is one file."""
    if path.is_file() and not path.stat().st_size:  # as `mktemp` leaves one
        path.unlink()
    OutputFolder(path.parent).write(path.name, data)


def parse_ledger(data: bytes) -> dict[str, str]:
    """By name, the checksum that each file was last written with."""
    written = {}
    for line in data.splitlines():
        with suppress(ValueError, TypeError):  # its file then counts as the user's
            name, digest = json.loads(line)
            written[str(name)] = digest
    return written


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksum_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def names_of_copies(files: Sequence[Path]) -> list[str]:
    """Their subfolders mirror those of the files."""
    located = [file.parent.resolve() / file.name for file in files]
    root = os.path.commonpath([file.parent for file in located])
    return [f"{IMAGES}/{file.relative_to(root).as_posix()}" for file in located]


def copy_samples(files: Sequence[Path], out: OutputFolder) -> list[str]:
    """A sample may be a folder of frames."""
    names = names_of_copies(files)
    for name, file in zip(names, files, strict=True):
        inner = {f"{name}/{own.name}": own for own in file.glob("*") if own.is_file()}
        for copy, original in (inner or {name: file}).items():
            out.write(copy, original.read_bytes())
    return names
