"""Small pictures that can stand in a page."""

import base64
import io
from collections import defaultdict
from contextlib import suppress
from typing import Any

from PIL import Image

from paddleline.data.decode import ImageError, Pixels, decode
from paddleline.data.listing import Problem
from paddleline.data.sources import Source

SIDE = 160
PROBLEMS_PER_KIND = 6


def thumbnail(pixels: Pixels) -> str:
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((SIDE, SIDE))
    image.save(file, "JPEG", quality=85)
    return data_uri("image/jpeg", file.getvalue())


def data_uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def illustrated(problems: list[Problem], source: Source) -> dict[str, Any]:
    """By kind: how many there are, and the first few with their pictures."""
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind].append(problem)
    shown = {kind: found[:PROBLEMS_PER_KIND] for kind, found in by_kind.items()}
    files = {file for found in shown.values() for p in found for file in (p.file, p.other)}
    pictures: dict[str | None, str] = {}
    for file in sorted(filter(source.has, filter(None, files)), key=source.position):
        with suppress(ImageError, OSError):  # which is the problem
            pictures[file] = thumbnail(decode(source.read(file)))

    def example(problem: Problem) -> dict[str, Any]:
        own = [pictures[file] for file in (problem.file, problem.other) if file in pictures]
        return {"message": problem.message, "pictures": own}

    return {
        kind: {"count": len(by_kind[kind]), "examples": list(map(example, found))}
        for kind, found in shown.items()
    }
