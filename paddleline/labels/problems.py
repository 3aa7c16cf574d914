"""The problems that samples of any kind may have: copies, leaks and thin classes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import LEAK, SAME_SCENE, Entry, Problem

TINY_CLASS = 5  # samples


def count_labels(samples: list[Inspected], split: str | None = None) -> Counter[str]:
    chosen = (sample.entry for sample in samples if split in (None, sample.entry.split))
    return Counter(label for entry in chosen for label in entry.labels)


def copy_problems(samples: list[Inspected], exact: str, near: str) -> Iterator[Problem]:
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
    pictures = {sample.picture for sample in trained} if by_key else set()
    for sample in samples if by_key else ():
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
    can_train = trained if classes else any(own.entry.split == "train" for own in samples)
    if samples and not can_train:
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
