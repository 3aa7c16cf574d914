"""Pictures of the audit's problems, for the report."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paddleline.errors import BadInput
from paddleline.labels.audit import examples_by_kind
from paddleline.labels.listing import Problem
from paddleline.sources.source import Source
from paddleline.vision.images.decode import Pixels, decode
from paddleline.vision.images.thumbnails import thumbnail


def illustrated(
    problems: list[Problem], source: Source, picture_of: Callable[[bytes], Pixels] = decode
) -> dict[str, Any]:
    """By kind: how many there are, and the first few with their pictures."""
    files: list[str] = []
    examples_by_kind(problems, files.append)  # so that an archive is read in its own order
    pictures = {}
    for file in sorted(filter(source.has, set(files)), key=source.position):
        with suppress(BadInput, OSError):  # which is the problem
            pictures[file] = thumbnail(picture_of(source.read(file)))
    return examples_by_kind(problems, pictures.get)
