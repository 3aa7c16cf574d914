"""From logits to named, calibrated labels."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from paddleline.classifiers.data import (
    DISTANCE,
    EVEN_ODDS,
    ClassInfo,
    Labels,
    applies,
    multi_hot,
    ranked,
    sigmoid,
    softmax,
)
from paddleline.console import warn
from paddleline.data.tensors import Floats, Tensors
from paddleline.deploy.part import InferencePart, Labelled
from paddleline.deploy.thresholds import NEVER, threshold_for
from paddleline.outputs import OutputFolder, copy_samples
from paddleline.spreadsheet import as_csv

VALUES_AT_ONCE = 1_000_000

TABLE_FILE = "labels.csv"


class Label(TypedDict):
    name: str
    score: float


class Answer(TypedDict):
    labels: list[Label]  # best first
    unsure: NotRequired[bool]
    embedding: NotRequired[list[float]]


class LabelInference(InferencePart):
    studio_control = "Choices"
    labels_in_a_cell: int | None = None  # all that the answer has

    @abstractmethod
    def scores(self, logits: Floats, info: ClassInfo) -> Floats:
        """Each class's probability, or the embedding at length 1."""

    @abstractmethod
    def answers(self, logits: Floats, info: ClassInfo, top: int) -> list[Answer]: ...

    @abstractmethod
    def meaning(self, info: ClassInfo) -> str:
        """How to read the raw outputs, for the model card."""

    def decode(self, outputs: Tensors, contexts: Sequence[Any], info: Any, top: int) -> list[Any]:
        return self.answers(outputs["logits"], info, top)

    def output_labels(self, info: ClassInfo) -> list[str]:
        return info.classes

    def served_outputs(self, outputs: Tensors, answers: list[Answer], info: ClassInfo) -> Tensors:
        names = ["|".join(label["name"] for label in answer["labels"]) for answer in answers]
        served = {"scores": self.scores(outputs["logits"], info), "labels": np.array(names, object)}
        if info.scope:
            served["unsure"] = np.array([answer["unsure"] for answer in answers], np.float32)
        return served

    def classes_in(self, answer: Any) -> list[str]:
        return [label["name"] for label in answer["labels"][: self.labels_in_a_cell]]

    def scores_in(self, answer: Any) -> list[float]:
        return [label["score"] for label in answer["labels"][: self.labels_in_a_cell]]

    def pseudo_label(self, outputs: Tensors, context: Any, info: Any) -> list[int]:
        (answer,) = self.answers(outputs["logits"], info, 1)
        return list(map(info.classes.index, self.classes_in(answer)))

    def write_prelabels(self, folder: Path, labelled: Sequence[Labelled], info: Any) -> None:
        write_table(folder, [(sample, self.classes_in(own)) for sample, own in labelled], self)

    def studio_results(self, sample: Any, answer: Any, info: Any) -> list[dict[str, Any]]:
        return [{"type": "choices", "value": {"choices": self.classes_in(answer)}}]

    def as_line(self, answer: Any) -> str | None:
        labels = [f"{label['name']} {label['score']:.1%}" for label in answer["labels"]]
        doubt = "(unsure) " if answer.get("unsure") else ""
        return doubt + (", ".join(labels) or "(none)")

    def as_cells(self, answer: Any) -> dict[str, object]:
        if "embedding" in answer:
            return {"embedding": json.dumps(answer["embedding"])}
        labels = answer["labels"][: self.labels_in_a_cell]
        scores = [f"{label['score']:.4f}" for label in labels]
        cells: dict[str, object] = {
            "prediction": "|".join(label["name"] for label in labels),
            "score": "|".join(scores),
        }
        return cells | {key: answer[key] for key in answer.keys() & {"unsure"}}

    def csv_heading(self, info: ClassInfo) -> list[str]:
        return ["rank", "label", "score", "unsure"]

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        unsure = answer.get("unsure", "")
        rows: list[list[object]] = [
            [rank, label["name"], label["score"], unsure]
            for rank, label in enumerate(answer["labels"], 1)
        ]
        return rows or [["", "", "", unsure]]


class SingleLabel(LabelInference):
    labels_in_a_cell = 1

    def scores(self, logits: Floats, info: ClassInfo) -> Floats:
        return softmax(logits / info.temperature)

    def decode(self, outputs: Tensors, contexts: Sequence[Any], info: Any, top: int) -> list[Any]:
        answers = super().decode(outputs, contexts, info, top)
        if info.scope:
            for answer, (distance,) in zip(answers, outputs[DISTANCE].tolist(), strict=True):
                answer["unsure"] = answer.get("unsure", False) or distance > info.scope.farthest
        return answers

    def with_scope(
        self, file: Path, info: ClassInfo, train: Any, outsiders: list[Tensors], share: float
    ) -> ClassInfo:
        from paddleline.classifiers.scope import with_scope  # a deployment has no onnx

        return with_scope(file, info, train, outsiders, share)

    def doubt(self, outputs: Tensors, answer: Answer, info: ClassInfo) -> float:
        second, best = np.sort(self.scores(outputs["logits"], info)[0])[-2:]
        return float(1 - (best - second))

    def answers(self, logits: Floats, info: ClassInfo, top: int) -> list[Answer]:
        answers = []
        for scores, ids in zip(self.scores(logits, info), ranked(logits), strict=True):
            answer = Answer(labels=_labels(ids[:top], scores, info))
            if info.unsure_below is not None:
                answer["unsure"] = float(scores[ids[0]]) < info.unsure_below
            answers.append(answer)
        return answers

    def calibrate(
        self, info: ClassInfo, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> ClassInfo:
        logits, labels = outputs["logits"], targets["labels"]
        info = info.model_copy(update={"temperature": best_temperature(logits, labels)})
        if info.scope:
            # Conformal prediction counts one sample more, as a new one may lie past all of val.
            kept = min(1, (1 - info.scope.unsure_share) * (1 + 1 / len(logits)))
            farthest = float(np.quantile(outputs[DISTANCE], kept, method="inverted_cdf"))
            scope = info.scope.model_copy(update={"farthest": farthest})
            info = info.model_copy(update={"scope": scope})
        if precision is None:
            return info
        is_right = logits.argmax(1) == labels[:, 0]
        best = np.concatenate([self.scores(rows, info).max(1) for rows in chunks(logits)])
        threshold = threshold_for(best, is_right, precision)
        if threshold is None:
            warn(f"No threshold reaches a precision of {precision:.1%}, so every answer is unsure.")
        return info.model_copy(update={"unsure_below": threshold or NEVER})

    def meaning(self, info: ClassInfo) -> str:
        text = f"Logits. Divide by {info.temperature:.4g} and take the softmax."
        if info.unsure_below is not None:
            text += f" A best score under {info.unsure_below:.4g} means unsure."
        if info.scope:
            text += f" So does a `{DISTANCE}` over {info.scope.farthest:.4g}."
        return text


class MultiLabel(LabelInference):
    def scores(self, logits: Floats, info: ClassInfo) -> Floats:
        return sigmoid(logits)

    def answers(self, logits: Floats, info: ClassInfo, top: int) -> list[Answer]:
        """Every class that applies, however many that is."""
        rows = zip(sigmoid(logits), applies(logits, info), ranked(logits), strict=True)
        return [
            Answer(labels=_labels(ids[applying[ids]], scores, info))
            for scores, applying, ids in rows
        ]

    def calibrate(
        self, info: ClassInfo, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> ClassInfo:
        truths = multi_hot(targets["labels"], len(info.classes)).T
        thresholds = []
        for scores, truth in zip(sigmoid(outputs["logits"]).T, truths, strict=True):
            if 0 < truth.mean() < 1:
                thresholds.append(threshold_for(scores, truth, precision) or NEVER)
            else:
                thresholds.append(EVEN_ODDS)
        return info.model_copy(update={"thresholds": thresholds})

    def doubt(self, outputs: Tensors, answer: Answer, info: ClassInfo) -> float:
        return float(1 - np.abs(2 * sigmoid(outputs["logits"]) - 1).min())

    def meaning(self, info: ClassInfo) -> str:
        return "Logits. A class applies where their sigmoid reaches its threshold."


def _labels(ids: np.ndarray, scores: Floats, info: ClassInfo) -> list[Label]:
    return [Label(name=info.classes[id_], score=float(scores[id_])) for id_ in ids]


def best_temperature(logits: Floats, labels: Labels) -> float:
    """The one with the least cross-entropy (Guo et al., 2017).

    As in Platt's scaling, each label is doubted by one sample's worth. Without that, a val split
    with no mistakes would drive every score to 100%.
    """
    from scipy.optimize import minimize_scalar  # deployments go without it
    from scipy.special import logsumexp

    doubt = 1 / (len(logits) + 2)
    own = np.take_along_axis(logits, labels[:, :1], axis=1)[:, 0]
    target = ((1 - doubt) * own + doubt * logits.mean(1)).mean(dtype=float)

    def loss(sharpness: float) -> float:
        normalizers = [logsumexp(sharpness * rows.astype(float), axis=1) for rows in chunks(logits)]
        return float(np.concatenate(normalizers).mean() - sharpness * target)

    return round(1 / float(minimize_scalar(loss, bounds=(0.05, 20)).x), 4)


def chunks(logits: Floats) -> list[Floats]:
    """Views of a few rows each, so that no step needs several copies of them all."""
    return np.array_split(logits, min(len(logits), logits.size // VALUES_AT_ONCE + 1))


def write_table(folder: Path, rows: Sequence[tuple[Any, list[str]]], part: InferencePart) -> None:
    out = OutputFolder(folder)
    out.require_free(TABLE_FILE)
    samples = [sample for sample, _ in rows]
    if part.takes_text:
        cells = list(map(part.texts_of, samples))
        heading = ["text"] if len(cells[0]) == 1 else ["text1", "text2"]
    else:
        cells = [[name] for name in copy_samples(samples, out)]
        heading = ["file"]
    lines = ([*own, "|".join(names)] for own, (_, names) in zip(cells, rows, strict=True))
    out.write(TABLE_FILE, as_csv([*heading, "label"], lines))
