"""Reads the packed splits that the preprocess stage wrote."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from paddleline.config.stored import read_json
from paddleline.config.tasks import DEFAULT_TASK, load_part
from paddleline.data.files import ANY_FILES, SampleFiles
from paddleline.data.pack import Pack, PackWriter, Record, digest_of, pack_files
from paddleline.data.samplers import FOLDS_FILE, Rows, shuffled
from paddleline.data.tensors import Tensors, concatenate, stack

TIMED_FILES = 8
INFO_FILE = "cache.json"


class BaseCacheInfo(BaseModel):
    task: str
    classes: list[str]

    if TYPE_CHECKING:
        preprocessing: Any  # each task declares its own `BasePreprocessing`

    def at_size(self, size: int) -> Self:
        return self.model_copy(update={"preprocessing": self.preprocessing.at_size(size)})


class Batch(NamedTuple):
    inputs: Tensors
    targets: Tensors


class BaseSplit(ABC):
    """A split's samples and their targets, by row. `rules` are the task's preprocessing."""

    def __init__(self, stem: Path) -> None:
        self._pack = Pack(stem)
        self.optimism: Tensors = {}  # by output and row: what a model gained by training on these

    def __len__(self) -> int:
        return len(self._pack)

    @abstractmethod
    def example(self, row: int, rules: Any) -> Tensors:
        """The model's inputs for one sample, as prediction would make them."""

    @abstractmethod
    def targets(self, rows: Sequence[int]) -> Tensors:
        """What the metric compares the outputs with."""

    def training_example(self, row: int, rules: Any, params: Any, random: Random) -> Any:
        """Input and target together, so that augmentation can change both. `collate` reads it."""
        return Batch(self.example(row, rules), self.targets([row]))

    def collate(self, examples: list[Any], params: Any, random: np.random.Generator) -> Batch:
        inputs, targets = zip(*examples, strict=True)
        return Batch(stack(inputs), concatenate(targets))

    def epoch_rows(self, params: Any, random: np.random.Generator) -> list[Rows]:
        """The rows of each batch of an epoch."""
        return shuffled(len(self), params.batch_size, random)

    def inputs(self, rows: Iterable[int], rules: Any) -> Tensors:
        return dict(rules.batch([self.example(row, rules) for row in rows]))

    def evaluation_inputs(
        self, rules: Any, batch_size: int, rows: Sequence[int] | None = None
    ) -> Iterator[Tensors]:
        rows = range(len(self)) if rows is None else rows
        for start in range(0, len(rows), batch_size):
            yield self.inputs(rows[start : start + batch_size], rules)

    def sample_inputs(self, rules: Any, count: int, batch_size: int) -> list[Tensors]:
        """The same random samples on every call, in batches of nearly equal size."""
        rows = np.random.default_rng(0).permutation(len(self))[:count]
        batches = np.array_split(rows, math.ceil(len(rows) / batch_size))
        return [self.inputs(batch.tolist(), rules) for batch in batches]

    def as_if_unseen(self, outputs: Tensors, rows: Sequence[int]) -> Tensors:
        """A model's outputs for these rows, as cross-validation expects them on new samples."""
        gains = {name: own[np.asarray(rows)] for name, own in self.optimism.items()}
        return {name: own - gains[name] if name in gains else own for name, own in outputs.items()}

    def for_fold(self, rows: np.ndarray, fold: int) -> Self:
        """Only these rows, to train on while that fold is held out."""
        raise NotImplementedError

    def identity(self) -> bytes:
        """Differs whenever a sample, its stored form or its target does."""
        targets = self.targets(range(len(self))).values()
        return digest_of(self._pack.index.tobytes() + b"".join(t.tobytes() for t in targets))

    def quoted(self, row: int) -> str:
        """The sample as a table's cell, if it is a text."""
        return ""

    def digest(self, row: int) -> bytes:
        """Of the sample's file."""
        return self._pack.index["digest"][row].tolist()

    def digests(self) -> set[bytes]:
        """Of the samples' files."""
        return set(self._pack.index["digest"].tolist())

    def extended(self, more: Mapping[bytes, Record], stem: Path) -> None:
        """Write a pack of its samples, and then these, which are by their digests."""
        own = ((digest, self._pack[row]) for row, digest in enumerate(self._pack.index["digest"]))
        with PackWriter(stem, len(self._pack) + len(more)) as pack:
            for row, (digest, record) in enumerate(chain(own, more.items())):
                pack.put(row, bytes(digest), record)

    def file(self, row: int) -> bytes:
        """The stored bytes. In a pack of originals, they are the user's file as it came."""
        return self._pack[row].data

    def request(self, row: int) -> Any:
        """What a bundle is asked when it is scored on this original."""
        return self.file(row)


class DataPart(ABC):
    """A task's answer to how samples are stored, and opened again. It needs no Paddle."""

    files: SampleFiles = ANY_FILES
    cache_info: type[BaseCacheInfo]
    model_info: Any  # its `BaseModelInfo`, which every other part reads

    def pack(self, params: Any, split: str, data: bytes) -> Record:
        """A file's stored form, from which examples are quick to make."""
        return Record(data)

    def pack_settings(self, params: Any, split: str) -> str:
        """All that `pack` depends on besides the code, such as its libraries' versions."""
        return repr(params)

    @abstractmethod
    def write_targets(self, targets: list[Any], stem: Path) -> None:
        """Store the manifest's targets beside a split's pack."""

    def target_file(self, target: Any) -> tuple[str, bytes] | None:
        """The name and digest of a file that is itself the target, such as a clean image.

        Such files are packed as samples are, at `targets_of` their split.
        """
        return None

    def write_shared(self, read: Callable[[str], bytes], folder: Path) -> None:  # noqa: B027
        """Store beside the splits what they share, such as one graph. `read` opens the source."""

    def scored_classes(self, info: Any) -> list[str] | None:
        """Those that a model answers with, or None for one that serves any classes."""
        return list(info.classes)

    def with_class_ids(self, target: Any, ids: Mapping[int, int], info: Any) -> Any:
        """A manifest's target in the model's own ids, or None if the model cannot be right.

        `ids` lacks the classes that the model does not know. By default a target is one id.
        """
        return ids.get(target)

    @abstractmethod
    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> BaseSplit:
        """`hints` is the folder of the search's teacher features."""

    def open_cached(self, stem: Path, info: Any, hints: Path | None = None) -> BaseSplit:
        """To make a model with. A task may cut a long sample into several rows."""
        return self.open_split(stem, info.classes, hints)

    @abstractmethod
    def example_of(self, data: bytes, rules: Any) -> Tensors:
        """The model's inputs for a file that has no label. Raises `BadInput`."""

    def around_network(self, sample: Any, data: BaseCacheInfo) -> None:
        """Do the work of one answer that is not the network's, so that it can be timed."""
        self.example_of(sample, data.preprocessing)

    def as_array(self, data: bytes, rules: Any) -> Any:
        """A file as a caller has it who has decoded it already, to time the rest of an answer."""
        return data


def targets_of(stem: Path) -> Path:
    return stem.with_name(f"{stem.name}-targets")


def data_part(task: str) -> DataPart:
    return load_part(task, "data", DataPart)


@dataclass(frozen=True)
class Cache:
    folder: Path
    info: Any  # the task's `BaseCacheInfo`
    train: Any  # and its `BaseSplit`
    val: Any
    hints_folder: Path | None = None
    folds: np.ndarray | None = None  # by labelled row of train. With these, val is a part of train.
    held_out: int | None = None  # the fold that `train` lacks

    def without_fold(self, fold: int) -> Self:
        rows = np.setdiff1d(np.arange(len(self.train)), np.flatnonzero(self.folds == fold))
        return replace(self, train=self.train.for_fold(rows, fold), held_out=fold)

    def identity(self) -> str:
        classes = json.dumps(self.info.classes).encode()
        return hashlib.sha256(self.train.identity() + self.val.identity() + classes).hexdigest()


def open_cache(folder: Path, hints_folder: Path | None = None) -> Cache:
    document = read_json(folder / INFO_FILE)
    part = data_part(document["task"])
    info = part.cache_info.model_validate(document)
    # A teacher that has labelled more samples leaves a longer train split.
    is_extended = hints_folder and pack_files(hints_folder / "train")[1].exists()
    home = hints_folder if hints_folder and is_extended else folder
    train = part.open_cached(home / "train", info, hints_folder)
    val = part.open_cached(folder / "val", info)
    folds = np.load(folder / FOLDS_FILE) if (folder / FOLDS_FILE).exists() else None
    return Cache(folder, info, train, val, hints_folder, folds)


def timed_files(folder: Path, task: str) -> list[bytes]:
    """A few of val's own files, from all over it, on which latency is measured."""
    val = open_originals(folder, task)["val"]
    return [val.file(row) for row in range(0, len(val), math.ceil(len(val) / TIMED_FILES))]


def open_originals(folder: Path, task: str = DEFAULT_TASK) -> dict[str, Any]:
    """The held-out splits' own files: val, and test where there is one."""
    stems = [folder / name for name in ("val", "test")]
    present = [stem for stem in stems if all(file.exists() for file in pack_files(stem))]
    return {stem.name: data_part(task).open_split(stem, []) for stem in present}
