"""Pictures of the audit's problems, for the report."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from paddleline.labels.listing import Problem
from paddleline.sources.source import Source
from paddleline.vision.images.decode import ImageError, decode
from paddleline.vision.images.thumbnails import thumbnail

PROBLEMS_PER_KIND = 6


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
