"""What the audits of all tasks share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from paddleline.errors import LineError, UserError
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import LEAK, SAME_SCENE, Entry, Listing, Problem
from paddleline.labels.part import BaseAudit

TINY_CLASS = 5  # samples
UNTRAINABLE = "untrainable"
SHOWN_PER_KIND = 6  # in the report
_EXAMPLES_PER_KIND = 3  # in a terminal
_PUBLIC = ("kind", "file", "line", "message")


@dataclass(frozen=True)
class SampleAudit(BaseAudit):
    task: ClassVar[str]
    noun: ClassVar[str]

    classes: list[str] = field(default_factory=list)
    usable: list[Inspected] = field(default_factory=list)  # each with its split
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
        return count_labels(self.usable)

    def left_out(self) -> list[Problem]:
        usable = {sample.entry.file for sample in self.usable}
        return [problem for problem in self.problems if problem.file and problem.file not in usable]

    def as_json(self) -> dict[str, Any]:
        counts = self.counts()
        return {
            "task": self.task,
            "layout": self.layout,
            "reading": self.reading,
            "classes": self.classes,
            "counts": {name: counts[name] for name in self.classes},
            "splits": dict(sorted(Counter(sample.entry.split for sample in self.usable).items())),
            "problems": [{key: getattr(p, key) for key in _PUBLIC} for p in self.problems],
        }

    def summary(self) -> Iterator[str]:
        splits = Counter(sample.entry.split for sample in self.usable)
        sizes = ", ".join(f"{splits[split]:,} {split}" for split in ("train", "val", "test"))
        yield from self.reading
        yield f"{len(self.usable):,} usable {self.noun}s in {len(self.classes):,} classes: {sizes}"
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


def examples_by_kind(
    problems: list[Problem], picture: Callable[[str], str | None] = lambda file: None
) -> dict[str, Any]:
    """For the report: how many there are of each kind, and the first few with any pictures."""
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind].append(problem)

    def example(problem: Problem) -> dict[str, Any]:
        pictures = map(picture, filter(None, (problem.file, problem.other)))
        return {"message": problem.message, "pictures": list(filter(None, pictures))}

    return {
        kind: {"count": len(found), "examples": list(map(example, found[:SHOWN_PER_KIND]))}
        for kind, found in by_kind.items()
    }


def count_labels(samples: list[Inspected], split: str | None = None) -> Counter[str]:
    chosen = (sample.entry for sample in samples if split in (None, sample.entry.split))
    return Counter(label for entry in chosen for label in entry.labels)


def too_many_unusable(
    samples: list[Inspected],
    unusable: list[Problem],
    listing: Listing,
    max_unusable: float,
    noun: str,
) -> Iterator[str]:
    total = len(samples) + len(unusable)
    if not total:
        found = f"No labelled {noun}s" if listing.remarks else f"No {noun}s"
        yield f"{found} were found. Put them in one folder per class, or give a label file."
    elif len(unusable) / total > max_unusable:
        yield (
            f"{len(unusable):,} of {total:,} {noun}s ({len(unusable) / total:.1%}) are unusable, "
            f"more than prepare.max_unusable allows ({max_unusable:.1%}). "
            f"The first is {unusable[0].message}."
        )


def copy_problems(
    samples: list[Inspected], exact: str = "file", near: str = "picture"
) -> Iterator[Problem]:
    """`exact` and `near` are the words for what each kind of copy has in common."""
    same_content: dict[int, Inspected] = {}
    same_bytes: dict[bytes, Inspected] = {}
    for sample in samples:
        first = same_content.setdefault(sample.picture, sample)
        twin = same_bytes.setdefault(sample.digest, sample)
        if first is sample:
            continue
        ours, theirs = sample.entry, first.entry
        other = (
            f"{theirs.file} ({theirs.listed_in}:{theirs.line})" if theirs.listed_in else theirs.file
        )
        same = f"the same {exact if twin is first else near} as {other}"
        if set(ours.labels) != set(theirs.labels):
            names, other_names = (", ".join(own.labels) or "nothing" for own in (ours, theirs))
            cause = f"labelled {names}, but {same}, labelled {other_names}"
            yield Problem.of(ours, "conflicting_labels", cause, theirs.file)
        if ours.split != theirs.split:
            cause = f"in {ours.split}, but {same}, in {theirs.split}"
            yield Problem.of(ours, LEAK, cause, theirs.file)
        if twin is not sample:
            cause = f"an exact duplicate of {twin.entry.file}"
            yield Problem.of(ours, "duplicate", cause, twin.entry.file)
        else:
            yield Problem.of(ours, "near_duplicate", f"a near duplicate of {other}", theirs.file)


def group_leaks(samples: list[Inspected]) -> Iterator[Problem]:
    """In splits that came with the data."""
    for ours, theirs in _held_out_with(samples, lambda sample: sample.entry.group):
        cause = f"in {ours.split}, but of the group {ours.group}, as is {theirs.file}, in train"
        yield Problem.of(ours, LEAK, cause, theirs.file)


def scene_leaks(samples: list[Inspected]) -> Iterator[Problem]:
    for ours, theirs in _held_out_with(samples, lambda sample: sample.scene):
        cause = f"in {ours.split}, but of the same scene as {theirs.file}, in train"
        yield Problem.of(ours, SAME_SCENE, cause, theirs.file)


def _held_out_with(
    samples: list[Inspected], key: Callable[[Inspected], Hashable]
) -> Iterator[tuple[Entry, Entry]]:
    """Each held-out sample that shares its key with one in train, and is no copy of one."""
    trained = [sample for sample in samples if sample.entry.split == "train"]
    by_key = {key(sample): sample.entry for sample in reversed(trained) if key(sample) is not None}
    pictures = {sample.picture for sample in trained}
    for sample in samples:
        if sample.picture not in pictures and key(sample) in by_key:
            yield sample.entry, by_key[key(sample)]


def class_problems(
    samples: list[Inspected], classes: list[str], empty_folders: list[str], noun: str
) -> Iterator[Problem]:
    for folder in empty_folders:
        yield Problem(
            "empty_class", folder, None, f"{folder} holds no {noun}s, so it is not a class"
        )
    counts = count_labels(samples)
    trained = count_labels(samples, "train")
    if samples and not trained:
        cause = "nothing is left to train on, so this data can only score a model (train.epochs: 0)"
        yield Problem("evaluation_only", None, None, cause)
        return
    example = {label: sample.entry for sample in reversed(samples) for label in sample.entry.labels}
    for name in classes:
        if not counts[name]:
            yield Problem("empty_class", None, None, f"class {name} has no usable {noun}s")
        elif not trained[name]:
            cause = f"its class, {name}, has no training {noun}s, so it will never be predicted"
            yield Problem.of(example[name], "absent_from_training", cause)
        elif counts[name] < TINY_CLASS:
            cause = f"its class, {name}, has fewer than {TINY_CLASS} {noun}s ({counts[name]})"
            yield Problem.of(example[name], "tiny_class", cause)


def untrainable_classes(samples: list[Inspected], noun: str) -> Iterator[str]:
    """For a task that gives whole samples their classes."""
    trained = count_labels(samples, "train") or count_labels(samples)
    if len(trained) < 2:
        found = f"is only one class ({next(iter(trained))})" if trained else f"are no {noun}s"
        yield f"There {found} to train on. A classifier needs at least two classes."
    elif all(sample.entry.split != "val" for sample in samples):
        yield f"There are too few distinct {noun}s to hold any out. Add {noun}s, or a val split."
