"""How a task's samples lie on disk."""

import mimetypes
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from typing import IO, NamedTuple
from zipfile import ZipFile, ZipInfo


class SampleFiles(NamedTuple):
    """By default any file may be a sample, and is read whole."""

    has_suffix: Callable[[str], bool] = lambda name: False  # the name is surely a sample's
    may_be: Callable[[str], bool] = lambda name: not name.endswith("/")
    read: Callable[[IO[bytes], int], bytes] = lambda file, size: file.read(size)
    noun: str = "sample"
    # Given the names of a folder's files: whether they make up one sample, as a clip's frames do.
    are_one: Callable[[Sequence[str]], bool] | None = None


ANY_FILES = SampleFiles()


def is_media(name: str) -> bool:
    """Whether it is the name of an image or a video."""
    kind = mimetypes.guess_type(name.strip())[0] or ""
    return kind.startswith(("image/", "video/"))


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Several files as one sample. The same files always give the same bytes."""
    whole = BytesIO()
    with ZipFile(whole, "w") as archive:
        for name in sorted(files):
            archive.writestr(ZipInfo(name), files[name])
    return whole.getvalue()
