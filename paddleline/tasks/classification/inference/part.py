"""What a user is told of an image, for each kind of classification."""

import json
from abc import abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np

from paddleline.console import warn
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Floats, Tensors
from paddleline.deploy.agreement import require_agreement
from paddleline.deploy.part import Encoded
from paddleline.deploy.thresholds import NEVER, threshold_for
from paddleline.models.info import ONNX_FILE
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.data.info import EVEN_ODDS, ModelInfo
from paddleline.tasks.classification.data.scores import (
    applies,
    ranked,
    sigmoid,
    softmax,
    unit_length,
)
from paddleline.tasks.classification.data.targets import multi_hot
from paddleline.tasks.classification.inference.calibration import (
    best_temperature,
    chunks,
)
from paddleline.vision.images.decode import MAX_PIXELS
from paddleline.vision.images.pictures import Picture, pixels_of
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.inference import ImageInference

RESIZE_FILE = "resize.onnx"
WITH_RESIZE_FILE = "model_with_resize.onnx"
CHECKED_IMAGES = 8


class Label(TypedDict):
    name: str
    score: float


class Answer(TypedDict):
    labels: list[Label]  # best first
    unsure: NotRequired[bool]
    embedding: NotRequired[list[float]]


class _ImageInference(ImageInference):
    @abstractmethod
    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        """Each class's probability, or the embedding at length 1."""

    @abstractmethod
    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]: ...

    @abstractmethod
    def meaning(self, info: ModelInfo) -> str:
        """How to read the raw outputs, for the model card."""

    def encode(self, sample: Picture, info: ModelInfo, limit: int | None = None) -> Encoded:
        pixels = pixels_of(sample, limit or MAX_PIXELS)
        return Encoded({"images": evaluation_view(pixels, info.preprocessing)})

    def decode(
        self, outputs: Tensors, contexts: Sequence[None], info: ModelInfo, top: int
    ) -> list[Answer]:
        return self.answers(outputs["logits"], info, top)

    def card(self, info: ModelInfo) -> str:
        from paddleline.deploy.card import render_markdown  # a deployment has no Jinja

        return render_markdown(
            Path(__file__).with_name("card.md"),
            rules=info.preprocessing,
            meaning=self.meaning(info),
            names=[json.dumps(name, ensure_ascii=False) for name in info.classes],
        )

    def add_files(
        self, bundle: Path, info: ModelInfo, formats: Collection[str], val: BaseSplit
    ) -> None:
        import onnx  # which a deployment lacks

        from paddleline.vision.images.resize_graph import resize_graph, with_resize

        onnx.save(resize_graph(info.preprocessing), bundle / RESIZE_FILE)
        if "with_resize" not in formats:
            return
        whole = with_resize(onnx.load(bundle / ONNX_FILE), info.preprocessing)
        onnx.save(whole, bundle / WITH_RESIZE_FILE)
        (inputs,) = val.sample_inputs(info.preprocessing, CHECKED_IMAGES, CHECKED_IMAGES)
        photos = inputs["images"]
        views = {"images": Runtime(bundle / RESIZE_FILE, 1)(photos)}
        outputs = {"logits": Runtime(bundle / WITH_RESIZE_FILE, 1)(photos)}
        expected = Runtime(bundle / ONNX_FILE, 1).run(views)
        require_agreement("with_resize", outputs, expected, info.precision)

    def output_labels(self, info: ModelInfo) -> list[str]:
        return info.classes

    def served_outputs(self, outputs: Tensors, answers: list[Answer], info: ModelInfo) -> Tensors:
        names = ["|".join(label["name"] for label in answer["labels"]) for answer in answers]
        return {"scores": self.scores(outputs["logits"], info), "labels": np.array(names, object)}

    def as_line(self, answer: Answer) -> str | None:
        labels = [f"{label['name']} {label['score']:.1%}" for label in answer["labels"]]
        doubt = "(unsure) " if answer.get("unsure") else ""
        return doubt + (", ".join(labels) or "(none)")

    def csv_heading(self, info: ModelInfo) -> list[str]:
        return ["rank", "label", "score", "unsure"]

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        unsure = answer.get("unsure", "")
        rows: list[list[object]] = [
            [rank, label["name"], label["score"], unsure]
            for rank, label in enumerate(answer["labels"], 1)
        ]
        return rows or [["", "", "", unsure]]


class SingleLabelInference(_ImageInference):
    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return softmax(logits / info.temperature)

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        answers = []
        for scores, ids in zip(self.scores(logits, info), ranked(logits), strict=True):
            answer = Answer(labels=_labels(ids[:top], scores, info))
            if info.unsure_below is not None:
                answer["unsure"] = float(scores[ids[0]]) < info.unsure_below
            answers.append(answer)
        return answers

    def calibrate(
        self, info: ModelInfo, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> ModelInfo:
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

    def meaning(self, info: ModelInfo) -> str:
        text = f"Logits. Divide by {info.temperature:.4g} and take the softmax."
        if info.unsure_below is not None:
            text += f" A best score under {info.unsure_below:.4g} means unsure."
        return text


class MultiLabelInference(_ImageInference):
    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return sigmoid(logits)

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        """Every class that applies, however many that is."""
        rows = zip(sigmoid(logits), applies(logits, info), ranked(logits), strict=True)
        return [
            Answer(labels=_labels(ids[applying[ids]], scores, info))
            for scores, applying, ids in rows
        ]

    def calibrate(
        self, info: ModelInfo, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> ModelInfo:
        truths = multi_hot(targets["labels"], len(info.classes)).T
        thresholds = []
        for scores, truth in zip(sigmoid(outputs["logits"]).T, truths, strict=True):
            if 0 < truth.mean() < 1:
                thresholds.append(threshold_for(scores, truth, precision) or NEVER)
            else:
                thresholds.append(EVEN_ODDS)
        return info.model_copy(update={"thresholds": thresholds})

    def meaning(self, info: ModelInfo) -> str:
        return "Logits. A class applies where their sigmoid reaches its threshold."


class RetrievalInference(_ImageInference):
    def scores(self, logits: Floats, info: ModelInfo) -> Floats:
        return unit_length(logits)

    def answers(self, logits: Floats, info: ModelInfo, top: int) -> list[Answer]:
        return [Answer(labels=[], embedding=row.tolist()) for row in unit_length(logits)]

    def meaning(self, info: ModelInfo) -> str:
        return "Embeddings. Scale them to length 1 and compare them by dot product."

    def output_labels(self, info: ModelInfo) -> list[str]:
        return []

    def as_line(self, answer: Answer) -> None:
        return None

    def csv_heading(self, info: ModelInfo) -> list[str]:
        return ["embedding"]

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        return [[json.dumps(answer["embedding"])]]


def _labels(ids: np.ndarray, scores: Floats, info: ModelInfo) -> list[Label]:
    return [Label(name=info.classes[id_], score=float(scores[id_])) for id_ in ids]


PART = {
    SINGLE_LABEL: SingleLabelInference(),
    MULTI_LABEL: MultiLabelInference(),
    RETRIEVAL: RetrievalInference(),
}
