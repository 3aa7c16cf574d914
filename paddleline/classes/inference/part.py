"""What a user is told of a sample's classes. A task adds how its samples are encoded."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from paddleline.classes.data.info import EVEN_ODDS, ClassInfo
from paddleline.classes.data.scores import applies, ranked, sigmoid, softmax
from paddleline.classes.data.targets import multi_hot
from paddleline.classes.inference.calibration import best_temperature, chunks
from paddleline.console import warn
from paddleline.data.tensors import Floats, Tensors
from paddleline.deploy.part import InferencePart
from paddleline.deploy.thresholds import NEVER, threshold_for


class Label(TypedDict):
    name: str
    score: float


class Answer(TypedDict):
    labels: list[Label]  # best first
    unsure: NotRequired[bool]
    embedding: NotRequired[list[float]]


class LabelInference(InferencePart):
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
        return {"scores": self.scores(outputs["logits"], info), "labels": np.array(names, object)}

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

    def meaning(self, info: ClassInfo) -> str:
        return "Logits. A class applies where their sigmoid reaches its threshold."


def _labels(ids: np.ndarray, scores: Floats, info: ClassInfo) -> list[Label]:
    return [Label(name=info.classes[id_], score=float(scores[id_])) for id_ in ids]
