"""The audit of every task's data: what it holds, and what is wrong with it."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from paddleline.config.section import NO_INPUT, given
from paddleline.data.samplers import NO_FOLD
from paddleline.errors import LineError, UserError
from paddleline.labels.corrections import Corrections, Corrector, WholeSamples, corrections_for
from paddleline.labels.folds import assign_folds
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Problem
from paddleline.labels.part import BaseAudit, Labelled, LabelsPart
from paddleline.labels.problems import class_problems, copy_problems, count_labels, group_leaks
from paddleline.labels.splits import assign_splits
from paddleline.sources.batches import Joined, batches_in
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.source import Source

UNTRAINABLE = "untrainable"
FEW_CLASSES = 10
SHOWN_PER_KIND = 6  # in the report
_EXAMPLES_PER_KIND = 3  # in a terminal
_PUBLIC = ("kind", "file", "line", "message")


@dataclass
class SampleAudit(BaseAudit):
    """As it stands, for samples that have a class as a whole, or several."""

    task: ClassVar[str]
    multi_label_task: ClassVar[str]  # as models and bundles record it
    noun: ClassVar[str]
    copies_share: ClassVar[tuple[str, str]] = "file", "picture"  # exact ones, and near ones
    scenes_leak: ClassVar[bool] = False

    listing: Any = None  # None if the data cannot even be listed
    usable: list[Inspected] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)  # how the labels were understood

    def completed(self, params: Any, for_training: bool) -> Self:
        """Draw the splits, apply the corrections, and add the problems that any data may have."""
        listing = self.listing
        corrections = corrections_for(params, listing)
        self.reading = [*listing.description(), *corrections.description()]
        self.classes = listing.classes()  # before one can be corrected away
        assign_splits(self.usable, params.splits, for_training, self.scenes_leak)
        self.usable = corrections.applied(self.usable, self.corrector(corrections))
        if for_training and params.splits.folds:
            assign_folds(self.usable, params.splits)
        unusable = corrections.still_unusable(listing.unusable)
        blocker = self._too_many(unusable, params.max_unusable)
        if for_training and not blocker:
            blocker = self.why_untrainable()
        self.problems = [
            *([Problem(UNTRAINABLE, None, None, blocker)] if blocker else ()),
            *unusable,
            *listing.remarks,
            *corrections.remarks,
            *self.problems,
            *self.leaks_and_copies(),
            *class_problems(self.usable, self.classes, listing.empty_folders, self.noun),
        ]
        return self

    def corrector(self, corrections: Corrections) -> Corrector:
        return WholeSamples(corrections, self.listing)

    def why_untrainable(self) -> str | None:
        noun = self.noun
        trained = count_labels(self.usable, "train") or count_labels(self.usable)
        if len(trained) < 2:
            found = f"is only one class ({next(iter(trained))})" if trained else f"are no {noun}s"
            return f"There {found} to train on. A classifier needs at least two classes."
        are_ids = len(trained) > FEW_CLASSES and max(count_labels(self.usable).values()) == 1
        if are_ids and count_labels(self.usable, "train"):
            return f"Each {noun} has a class of its own, such as {min(trained)}. Are those ids?"
        if all(own.entry.split != "val" and own.fold is None for own in self.usable):
            return (
                f"There are too few distinct {noun}s to hold any out. Add {noun}s, or a val split."
            )
        return None

    def leaks_and_copies(self) -> Iterable[Problem]:
        yield from copy_problems(self.usable, *self.copies_share)
        yield from group_leaks(self.usable)

    def target(self, sample: Inspected, ids: dict[str, int]) -> Any:
        """As the manifest holds it."""
        return tuple(ids[name] for name in sample.entry.labels)

    def found(self) -> dict[str, Any]:
        """What the data says of its preprocessing."""
        return {}

    def manifest(self) -> Manifest:
        ids = {name: id_ for id_, name in enumerate(self.classes)}
        samples = [
            Sample(own.entry.file, own.digest, own.entry.split or "train", self.target(own, ids))
            for own in self.usable
        ]
        task = self.multi_label_task if self.listing.multi_label else self.task
        manifest = Manifest(task, self.classes, samples, self.source.name_encoding)
        return replace(manifest, found=self.found(), folds=self._folds())

    def _folds(self) -> list[int]:
        folds = [own.fold for own in self.usable if own.entry.split == "train"]
        if all(fold is None for fold in folds):
            return []
        return [NO_FOLD if fold is None else fold for fold in folds]

    @property
    def source(self) -> Source:
        source: Source = self.listing.source
        return source

    @property
    def blockers(self) -> list[str]:
        return [problem.message for problem in self.problems if problem.kind == UNTRAINABLE]

    def counts(self) -> Counter[str]:
        return count_labels(self.usable)

    def as_json(self) -> dict[str, Any]:
        counts = self.counts()
        return {
            "task": self.task,
            "layout": self.listing and self.listing.layout,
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
        classes = f" in {len(self.classes):,} classes" if self.classes else ""
        yield f"{len(self.usable):,} usable {self.noun}s{classes}: {sizes}"
        held_out = [own.fold for own in self.usable if own.fold is not None]
        if held_out:
            yield f"Cross-validated: {len(held_out):,} of train, in {max(held_out) + 1} folds"
        yield from self.figures()
        yield from problem_summary(self.problems)

    def figures(self) -> Iterable[str]:
        """The task's own lines of the summary."""
        return ()

    def _too_many(self, unusable: list[Problem], limit: float) -> str | None:
        total = len(self.usable) + len(unusable)
        if not total:
            found = f"No labelled {self.noun}s" if self.listing.remarks else f"No {self.noun}s"
            return f"{found} were found. Put them in one folder per class, or give a label file."
        if len(unusable) / total <= limit:
            return None
        return (
            f"{len(unusable):,} of {total:,} {self.noun}s ({len(unusable) / total:.1%}) are "
            f"unusable, more than prepare.max_unusable allows ({limit:.1%}). "
            f"The first is {unusable[0].message}."
        )


class ListedLabels(LabelsPart):
    """Data is first listed, which is quick, and then its samples are opened."""

    reads_corrections = True
    audit_class: type[SampleAudit]

    @abstractmethod
    def listed(self, params: Any) -> Any:
        """A `Listing`."""

    @abstractmethod
    def inspected(self, listing: Any, params: Any, memo_dir: Path | None) -> Any:
        """An audit with the usable samples, which is not completed yet."""

    def preview(self, params: Any) -> Iterator[str]:
        listing = self.listed(params)
        corrections = corrections_for(params, listing) if listing.classes() else Corrections()
        self.audit_class(listing).corrector(corrections)  # which may find a fault already
        yield from listing.description()
        yield from corrections.description()
        yield from problem_summary([*listing.unusable, *listing.remarks, *corrections.remarks])

    def audit(self, params: Any, memo_dir: Path | None = None, for_training: bool = True) -> Any:
        listing = self.with_added(params)
        return self.inspected(listing, params, memo_dir).completed(params, for_training)

    def with_added(self, params: Any) -> Any:
        """The listing, with any added batches. Each is read in whichever format it has."""
        listing = self.listed(params)
        sources = {}
        for prefix, source, labels in batches_in(params.added) if given(params.added) else ():
            batch = self.listed(type(params)(source=source, labels=labels or NO_INPUT))
            listing.take_in(batch, prefix)
            sources[prefix] = batch.source
        if sources:
            listing.source = Joined(listing.source, sources)
        return listing

    def labelled(self, params: Any) -> Labelled:
        audit = self.audit(params, for_training=False)
        if audit.blockers:
            raise UserError(audit.blockers[0])
        usable = {sample.entry.file for sample in audit.usable}
        left_out = [own for own in audit.problems if own.file and own.file not in usable]
        return Labelled(audit.manifest(), [*audit.reading, *problem_summary(left_out)])

    def refused(self, error: UserError) -> SampleAudit:
        file, line = (error.file, error.line) if isinstance(error, LineError) else (None, None)
        return self.audit_class(problems=[Problem(UNTRAINABLE, file, line, str(error))])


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
