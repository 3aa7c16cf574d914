"""What the core asks of a task's `inference` part, which a deployment runs without Paddle."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from paddleline.config.tasks import load_part
from paddleline.data.cache import BaseSplit
from paddleline.data.files import zipped
from paddleline.data.tensors import Tensors
from paddleline.deploy.bundle import Bundle
from paddleline.errors import BadInput, UserError

Answer = dict[str, Any]  # what a user is told of one sample, as JSON holds it
TRUNCATED = "truncated"  # true in an answer that left part of its input out, or that hit a cap


class Encoded(NamedTuple):
    inputs: Tensors  # of one sample
    context: Any = None  # what decoding must know of the original, such as its size


Run = Callable[[Sequence[Encoded]], Tensors]  # the model, on a batch
Stream = Callable[[Iterable[Any]], Iterator[Answer | BadInput]]  # from samples to predictions
Save = Callable[[Any, Answer], None]  # takes a sample, and its prediction

Labelled = tuple[Any, Answer]  # a sample, and its prediction


class InferencePart(ABC):
    """`info` is the task's `BaseModelInfo`."""

    example_file = "FILE"  # for the commands in the model card and the report
    command = "predict"  # likewise
    refused_formats: tuple[str, ...] = ("with_resize",)  # of export.formats
    extras: tuple[str, ...] = ()  # of Paddleline, that a deployment needs for it
    takes_text = False  # if so, a string is a sample itself, and not its path
    takes_seeds = False  # if so, it makes something from nothing, and a sample is only a seed
    makes_images = False  # if so, an answer is of little use unless it is saved
    why_truncated = ""  # for a task whose answers can be: the cause, and the remedy
    is_calibrated = True  # if not, export need not hold all of val's outputs at once
    studio_control: str | None = None  # the tag with which Label Studio edits its labels

    def for_bundle(self, folder: Path, bundle: Bundle) -> Self:
        """For a task that reads the files of its `add_files`: a copy that has opened them."""
        return self

    @abstractmethod
    def encode(self, sample: Any, info: Any, limit: int | None = None) -> Encoded:
        """From a path, a file's bytes, an array or any other form that the task takes.

        Raises `BadInput`, or `InputTooLarge` past `limit` in the task's own unit, such as pixels.
        """

    @abstractmethod
    def decode(self, outputs: Tensors, contexts: Sequence[Any], info: Any, top: int) -> list[Any]:
        """An `Answer` for each sample of a batch."""

    def finish(self, outputs: Tensors, context: Any, info: Any, run: Run) -> Any:
        """For a sample that takes further runs, as a large image's tiles do: its final context.

        `outputs` are those of its first run. A context that is final must be returned as it is.
        """
        return context

    def whole_outputs(self, outputs: Tensors, contexts: Sequence[Any]) -> Tensors:
        """What a batch is scored by, from its final contexts. See `info.whole_outputs`."""
        return outputs

    def declared_size(self, sample: bytes | np.ndarray) -> int:
        """In the unit of `encode`'s limit, from no more than a file's header. Raises `BadInput`."""
        return 0

    def example_bytes(self) -> bytes | None:
        """A tiny file for the server's docs, where a whole input would be too long to show."""
        return None

    def destinations(self, info: Any) -> list[str]:
        """What a caller may ask for with `to`, such as the domains to translate an image into."""
        return []

    def directed(self, sample: Any, to: str, info: Any) -> Any:
        """The sample as `encode` takes it, together with what is asked for."""
        raise BadInput(f"This model for {info.task} has no domain or class to choose with `to`.")

    def as_samples(self, given: Any) -> list[Any]:
        """`predict` takes one sample, or several."""
        return [given] if isinstance(given, str | bytes | os.PathLike) else list(given)

    def samples_among(self, files: list[Path]) -> list[Path]:
        """Of the files that were found in folders."""
        return files

    def samples_in(self, file: Path) -> list[Any]:
        """Of a file that the command line names."""
        return [file]

    def as_file(self, sample: Any) -> bytes:
        """A sample as a data set stores it. Raises `BadInput` or `OSError`."""
        path = Path(sample)
        if path.is_dir():  # of frames
            return zipped({file.name: file.read_bytes() for file in sorted(path.iterdir())})
        return path.read_bytes()

    def texts_of(self, sample: Any) -> list[str]:
        """For a task that `takes_text`: the sample's one, or a pair's two."""
        raise NotImplementedError

    def text_headings(self, info: Any) -> Collection[str]:
        """For a task that `takes_text`: those that a table's texts may stand under."""
        return ("text",)

    def text_columns(self, header: list[str], cells: list[list[str]], info: Any) -> list[int]:
        """Which columns hold a table's texts, from their first `cells`. Raises `UserError`."""
        raise UserError("which column holds the texts?")

    def origin(self, sample: Any) -> dict[str, Any]:
        """What a prediction says of its sample."""
        return {"file": os.fspath(sample) if isinstance(sample, str | os.PathLike) else None}

    def calibrate(
        self, info: Any, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> Any:
        """The description, with whatever the task chooses on val, such as thresholds."""
        return info

    def with_scope(
        self, file: Path, info: Any, train: Any, outsiders: list[Tensors], share: float
    ) -> Any:
        """Make the ONNX file tell samples unlike train's, and return its new description."""
        raise UserError(f"export.unsure does not apply to a model for {info.task}.")

    def with_min_score(self, info: Any, min_score: float) -> Any:
        """The description, with this in place of the thresholds that were tuned."""
        raise UserError(f"A minimum score does not apply to a model for {info.task}.")

    def sliced(self, sample: Any, info: Any, side: int, run: Run) -> Answer:
        """From overlapping slices of a large sample. Raises `BadInput`."""
        raise UserError(f"Slicing does not apply to a model for {info.task}.")

    def saving(
        self, folder: Path, files: list[Path], info: Any
    ) -> AbstractContextManager[Callable[[Answer], None]]:
        """For `predict --out`: yields what takes each of these files' answers, with its `file`."""
        raise UserError(f"--out does not apply to a model for {info.task}. Use --csv or --json.")

    def writing(
        self, folder: Path, files: list[Path], info: Any, run: Run
    ) -> AbstractContextManager[Save]:
        """Like `saving`, for a task that runs the model again to explain an answer."""
        return _without_samples(self.saving(folder, files, info))

    def is_footage(self, sample: Any) -> bool:
        """Whether it names a video or a stream that gets an answer for each frame."""
        return False

    def watch(
        self, source: Any, info: Any, stream: Stream, is_sliced: bool, out: Path | None
    ) -> Iterator[Answer | BadInput]:
        """Each prediction has its `frame` and `time`. `out` gets them too, and a drawn video."""
        raise UserError(f"A model for {info.task} does not answer a video frame by frame.")

    def doubt(self, outputs: Tensors, answer: Any, info: Any) -> float:
        """How much a label for this sample may teach, from 0 to 1. `outputs` are a batch of one."""
        return 1

    def classes_in(self, answer: Any) -> list[str]:
        return []

    def scores_in(self, answer: Any) -> list[float]:
        """Of the labels, boxes or spans that it gives, for the server's metrics."""
        return []

    def preview(self, sample: bytes, info: Any) -> dict[str, Any] | None:
        """For the server's page: an `image` as a data URL, and the original's `size`."""
        return None

    def pseudo_label(self, outputs: Tensors, context: Any, info: Any) -> Any:
        """A target as the manifest holds them, from a batch of one and its final context."""
        raise UserError(f"search.unlabelled does not apply to {info.task}.")

    def write_prelabels(self, folder: Path, labelled: Sequence[Labelled], info: Any) -> None:
        """A data set of these samples, for a person to correct."""
        with self.saving(folder, [sample for sample, _ in labelled], info) as save:
            for _, prediction in labelled:
                save(prediction)

    def studio_results(self, sample: Any, answer: Any, info: Any) -> list[dict[str, Any]]:
        """For a task with a `studio_control`: each label's `type` and `value`."""
        raise NotImplementedError

    def card(self, info: Any) -> str:
        """The task's part of the model card, in Markdown."""
        return ""

    def card_from(self, template: Path, info: Any, **values: Any) -> str:
        """The template gets the preprocessing as `rules`. A list of the classes follows it."""
        from paddleline.deploy.card import render_markdown  # a deployment has no Jinja

        names = [json.dumps(name, ensure_ascii=False) for name in info.classes]
        own = render_markdown(template, rules=info.preprocessing, **values)
        listed = render_markdown(Path(__file__).with_name("classes.md"), names=names)
        return f"{own}\n{listed}" if names else own

    def add_files(self, bundle: Path, info: Any, formats: Collection[str], val: BaseSplit) -> None:  # noqa: B027
        """Write and check the task's own files, beside the bundle's ONNX file."""

    def output_labels(self, info: Any) -> list[str]:
        """A name for each column of the first output, if its columns have names."""
        return []

    def served_outputs(self, outputs: Tensors, answers: list[Any], info: Any) -> Tensors:
        """What the inference protocol offers beside the raw outputs: floats, or text."""
        return {"answers": np.array([json.dumps(answer) for answer in answers], object)}

    def as_line(self, answer: Any) -> str | None:
        """For a terminal. Without one, the answer is printed as JSON."""
        return None

    def as_cells(self, answer: Any) -> dict[str, object]:
        """By heading, for the one row of a table. Every answer of a model has the same headings."""
        return {key: json.dumps(value, ensure_ascii=False) for key, value in answer.items()}

    def csv_heading(self, info: Any) -> list[str]:
        return ["answer"]

    def csv_rows(self, answer: Any) -> list[list[object]]:
        return [[json.dumps(answer)]]


@contextmanager
def _without_samples(saving: AbstractContextManager[Callable[[Answer], None]]) -> Iterator[Save]:
    with saving as save:
        yield lambda _, prediction: save(prediction)


def inference_part(task: str) -> InferencePart:
    return load_part(task, "inference", InferencePart)
