"""What the audits of all tasks with images share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from paddleline.errors import LineError, UserError
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Listing, Problem
from paddleline.labels.part import BaseAudit

TINY_CLASS = 5  # images
UNTRAINABLE = "untrainable"
_EXAMPLES_PER_KIND = 3
_PUBLIC = ("kind", "file", "line", "message")


@dataclass(frozen=True)
class ImageAudit(BaseAudit):
    task: ClassVar[str]

    classes: list[str] = field(default_factory=list)
    images: list[Inspected] = field(default_factory=list)  # the usable ones, each with its split
    problems: list[Problem] = field(default_factory=list)
    layout: str | None = None
    reading: list[str] = field(default_factory=list)  # how the labels were understood

    @classmethod
    def refused(cls, error: UserError) -> Self:
        """The audit of a data set that cannot even be listed."""
        file, line = (error.file, error.line) if isinstance(error, LineError) else (None, None)
        return cls(problems=[Problem(UNTRAINABLE, file, line, str(error))])

    @property
    def blockers(self) -> list[str]:
        return [problem.message for problem in self.problems if problem.kind == UNTRAINABLE]

    def counts(self) -> Counter[str]:
        return count_labels(self.images)

    def left_out(self) -> list[Problem]:
        usable = {image.entry.file for image in self.images}
        return [problem for problem in self.problems if problem.file and problem.file not in usable]

    def as_json(self) -> dict[str, Any]:
        counts = self.counts()
        return {
            "task": self.task,
            "layout": self.layout,
            "reading": self.reading,
            "classes": self.classes,
            "counts": {name: counts[name] for name in self.classes},
            "splits": dict(sorted(Counter(image.entry.split for image in self.images).items())),
            "problems": [{key: getattr(p, key) for key in _PUBLIC} for p in self.problems],
        }

    def summary(self) -> Iterator[str]:
        splits = Counter(image.entry.split for image in self.images)
        sizes = ", ".join(f"{splits[split]:,} {split}" for split in ("train", "val", "test"))
        yield from self.reading
        yield f"{len(self.images):,} usable images in {len(self.classes):,} classes: {sizes}"
        yield from problem_summary(self.problems)


def problem_summary(problems: list[Problem]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for problem in problems:
        if problem.kind != UNTRAINABLE:
            by_kind[problem.kind].append(problem.message)
    for kind, messages in by_kind.items():
        yield f"{kind.replace('_', ' ')}: {len(messages):,}"
        yield from (f"  {message}" for message in messages[:_EXAMPLES_PER_KIND])
        more = messages[_EXAMPLES_PER_KIND:]
        if more:
            yield f"  and {len(more):,} more"


def count_labels(images: list[Inspected], split: str | None = None) -> Counter[str]:
    chosen = (image.entry for image in images if split in (None, image.entry.split))
    return Counter(label for entry in chosen for label in entry.labels)


def too_many_unusable(
    images: list[Inspected], unusable: list[Problem], listing: Listing, max_unusable: float
) -> Iterator[str]:
    total = len(images) + len(unusable)
    if not total:
        found = "No labelled images" if listing.remarks else "No images"
        yield f"{found} were found. Put them in one folder per class, or give a label file."
    elif len(unusable) / total > max_unusable:
        yield (
            f"{len(unusable):,} of {total:,} images ({len(unusable) / total:.1%}) are unusable, "
            f"more than prepare.max_unusable allows ({max_unusable:.1%}). "
            f"The first is {unusable[0].message}."
        )


def copy_problems(images: list[Inspected]) -> Iterator[Problem]:
    same_picture: dict[int, Inspected] = {}
    same_bytes: dict[bytes, Inspected] = {}
    for image in images:
        first = same_picture.setdefault(image.picture, image)
        twin = same_bytes.setdefault(image.digest, image)
        if first is image:
            continue
        ours, theirs = image.entry, first.entry
        other = f"{theirs.file} ({theirs.listed_in}:{theirs.line})" if theirs.line else theirs.file
        same = f"the same {'file' if twin is first else 'picture'} as {other}"
        if set(ours.labels) != set(theirs.labels):
            names, other_names = ", ".join(ours.labels), ", ".join(theirs.labels)
            cause = f"labelled {names}, but {same}, labelled {other_names}"
            yield Problem.of(ours, "conflicting_labels", cause, theirs.file)
        if ours.split != theirs.split:
            cause = f"in {ours.split}, but {same}, in {theirs.split}"
            yield Problem.of(ours, "leak", cause, theirs.file)
        if twin is not image:
            cause = f"an exact duplicate of {twin.entry.file}"
            yield Problem.of(ours, "duplicate", cause, twin.entry.file)
        else:
            yield Problem.of(ours, "near_duplicate", f"a near duplicate of {other}", theirs.file)


def class_problems(
    images: list[Inspected], classes: list[str], empty_folders: list[str]
) -> Iterator[Problem]:
    for folder in empty_folders:
        yield Problem(
            "empty_class", folder, None, f"{folder} holds no images, so it is not a class"
        )
    counts = count_labels(images)
    trained = count_labels(images, "train")
    if images and not trained:
        cause = "nothing is left to train on, so this data can only score a model (train.epochs: 0)"
        yield Problem("evaluation_only", None, None, cause)
        return
    example = {label: image.entry for image in reversed(images) for label in image.entry.labels}
    for name in classes:
        if not counts[name]:
            yield Problem("empty_class", None, None, f"class {name} has no usable images")
        elif not trained[name]:
            cause = f"its class, {name}, has no training images, so it will never be predicted"
            yield Problem.of(example[name], "absent_from_training", cause)
        elif counts[name] < TINY_CLASS:
            cause = f"its class, {name}, has fewer than {TINY_CLASS} images ({counts[name]})"
            yield Problem.of(example[name], "tiny_class", cause)
