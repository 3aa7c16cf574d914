"""A span is right if its start, its end and its class all are, as in CoNLL's scoring."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.models.metric import Metric, Records, Tally
from paddleline.tasks.tagging.data.part import TaggerInfo
from paddleline.tasks.tagging.data.spans import spans_of, without_padding
from paddleline.tasks.tagging.data.words import words_of


class SpanF1(Metric):
    name = "f1"
    title = "span F1"

    def records(self, outputs: Tensors, targets: Tensors, info: TaggerInfo) -> Records:
        """For each class, the spans that are right, that were given and that are true."""
        counts = np.zeros((len(targets["spans"]), len(info.classes), 3), np.int32)
        for own, pair in zip(counts, _given_and_true(outputs, targets, info), strict=True):
            given, true = (set(map(tuple, without_padding(spans).tolist())) for spans in pair)
            for column, spans in enumerate((given & true, given, true)):
                np.add.at(own[:, column], [id_ for _, _, id_ in spans], 1)
        return {"counts": counts}

    def score(self, records: Records) -> float:
        return _figures(*records["counts"].sum((0, 1)).tolist())["f1"]

    def figures(self, records: Records, info: TaggerInfo) -> dict[str, Any]:
        by_class = records["counts"].sum(0)
        classes = {
            name: _figures(hits, given, true) | {"images": true, "answers": given}
            for name, (hits, given, true) in zip(info.classes, by_class.tolist(), strict=True)
        }
        return {**_figures(*by_class.sum(0).tolist()), "classes": classes}

    def tallies(self, records: Records, info: TaggerInfo) -> Iterator[Tally]:
        return (Tally(*counts) for counts in records["counts"].transpose(1, 2, 0))

    def wrong_rows(self, records: Records, info: TaggerInfo) -> np.ndarray:
        hits, given, true = records["counts"].sum(1).T
        return np.flatnonzero(2 * hits < given + true)


def _given_and_true(
    outputs: Tensors, targets: Tensors, info: TaggerInfo
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if "spans" in outputs:
        yield from zip(outputs["spans"], targets["spans"], strict=True)
        return
    rules = info.preprocessing  # while a model is made, it is judged on each passage's window
    for logits, text, true in zip(
        outputs["logits"], targets["text"], targets["spans"], strict=True
    ):
        words = words_of(text.decode(), rules).truncated(rules.size)
        given, _ = spans_of(logits[words.firsts], words.bounds, info.eagerness)
        yield given, true[true[:, 0] < words.bounds.max(initial=0)]


def _figures(hits: int, given: int, true: int) -> dict[str, float]:
    return {
        "f1": 2 * hits / max(given + true, 1),
        "precision": hits / max(given, 1),
        "recall": hits / max(true, 1),
    }


PART = SpanF1()
