"""The spans of a text of any length, in its own characters."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors, stack
from paddleline.deploy.part import Answer, Encoded, Labelled, Run
from paddleline.models.metric import metric_of
from paddleline.outputs import OutputFolder
from paddleline.pacing import check_in
from paddleline.tasks.tagging.data.part import TaggerInfo
from paddleline.tasks.tagging.data.spans import described, spans_of
from paddleline.tasks.tagging.data.words import Words, words_of
from paddleline.tasks.text.inference.texts import TextInference

EAGERNESS = (0, 0.5, 1, 1.5, 2, 3)  # to try on val
WINDOWS_AT_ONCE = 8
PRELABELS_FILE = "labels.jsonl"  # as doccano has them


class _Pending(NamedTuple):
    text: str
    words: Words


class _Tagged(NamedTuple):
    text: str
    spans: np.ndarray
    scores: np.ndarray


class TaggingInference(TextInference):
    studio_control = "Labels"

    def of_text(self, text: str, info: TaggerInfo) -> Encoded:
        words = words_of(text, info.preprocessing)
        return Encoded(words.window(0, info.preprocessing.size), _Pending(text, words))

    def of_ids(self, ids: np.ndarray, info: TaggerInfo) -> Encoded:
        """With no text, spans count tokens."""
        inner = np.arange(1, len(ids) - 1)
        words = Words(ids, inner, np.stack([inner, inner + 1], axis=1))
        return Encoded(words.window(0, info.preprocessing.size), _Pending("", words))

    def finish(self, outputs: Tensors, context: Any, info: TaggerInfo, run: Run) -> _Tagged:
        if isinstance(context, _Tagged):
            return context
        text, words = context
        size = info.preprocessing.size
        windows = [outputs["logits"]]
        further = [Encoded(words.window(start, size)) for start in words.window_starts(size)[1:]]
        for place in range(0, len(further), WINDOWS_AT_ONCE):
            check_in(place / len(further))
            windows += list(run(further[place : place + WINDOWS_AT_ONCE])["logits"])
        logits = words.logits(windows, size)
        return _Tagged(text, *spans_of(logits, words.bounds, info.eagerness))

    def whole_outputs(self, outputs: Tensors, contexts: Sequence[_Tagged]) -> Tensors:
        return stack([{"spans": own.spans, "scores": own.scores} for own in contexts])

    def decode(
        self, outputs: Tensors, contexts: Sequence[_Tagged], info: TaggerInfo, top: int
    ) -> list[Answer]:
        return [{"spans": described(*own, info.classes)} for own in contexts]

    def calibrate(
        self, info: TaggerInfo, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> TaggerInfo:
        """Most words are in no span, so a model misses more spans than it makes up."""
        metric = metric_of(info.task)
        choices = [info.model_copy(update={"eagerness": own}) for own in EAGERNESS]
        return max(choices, key=lambda own: metric.score(metric.records(outputs, targets, own)))

    def doubt(self, outputs: Tensors, answer: Answer, info: TaggerInfo) -> float:
        """Of the token whose two likeliest tags are nearest."""
        second, best = np.sort(outputs["logits"][0], axis=1).T[-2:]
        return float(np.exp(second - best).max())

    def classes_in(self, answer: Answer) -> list[str]:
        return [own["name"] for own in answer["spans"]]

    def scores_in(self, answer: Answer) -> list[float]:
        return [own["score"] for own in answer["spans"]]

    def pseudo_label(self, outputs: Tensors, context: _Tagged, info: TaggerInfo) -> Any:
        return context.spans.tolist()

    def write_prelabels(self, folder: Path, labelled: Sequence[Labelled], info: TaggerInfo) -> None:
        lines = []
        for sample, answer in labelled:
            spans = [[own["start"], own["end"], own["name"]] for own in answer["spans"]]
            record = {"text": self.texts_of(sample)[0], "label": spans}
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
        OutputFolder(folder).write(PRELABELS_FILE, "".join(lines).encode())

    def studio_results(self, sample: Any, answer: Answer, info: TaggerInfo) -> list[Answer]:
        return [
            {"id": f"span{number}", "type": "labels", "score": own["score"]}
            | {
                "value": {key: own[key] for key in ("start", "end", "text")}
                | {"labels": [own["name"]]}
            }
            for number, own in enumerate(answer["spans"])
        ]

    def meaning(self, info: TaggerInfo) -> str:
        return (
            "Logits for each token; read those of each word's first. Column 0 is no span, 2c + 1 "
            f"begins one of class c, and 2c + 2 goes on with it. Take {info.eagerness:g} from "
            "column 0 before you choose."
        )

    def as_line(self, answer: Answer) -> str:
        spans = (f"{own['name']}: {own['text']} ({own['score']:.0%})" for own in answer["spans"])
        return ", ".join(spans) or "(none)"

    def csv_heading(self, info: TaggerInfo) -> list[str]:
        return ["label", "score", "start", "end", "span"]

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        return [list(span.values()) for span in answer["spans"]] or [[""] * 5]


PART = TaggingInference()
