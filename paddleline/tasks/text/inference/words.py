"""For `predict --out` of a text classifier: the words that decided each answer."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.occlusion import explained_classes, falls
from paddleline.console import console
from paddleline.deploy.part import Answer, Encoded, Run, Save
from paddleline.outputs import OutputFolder
from paddleline.tasks.text import PAIR_MARK
from paddleline.tasks.text.data.tokenizer import checked_text, cut_to_size
from paddleline.tasks.text.inference.samples import content_of

PAGE_FILE = "words.html"
LINES_FILE = "words.jsonl"
MOST_PARTS = 64  # of a text. In a longer one, several words are left out at once.
LEAST_SHARE = 0.2  # of the weightiest word's fall, for another to be marked
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|(?:(?![\u3040-\u9fff])[\w'\u2019])+|[^\w\s\x1f]+")


def deciding_words(text: str, name: str, info: Any, run: Run) -> list[dict[str, Any]]:
    """Those without which the class's log-odds fall most. `weight` is that fall."""

    def encoded(own: str) -> Encoded:
        return Encoded(cut_to_size(own, info.preprocessing)[0])

    bounds = _words_that_are_read(text, info.preprocessing.size)
    groups = np.array_split(bounds, min(len(bounds), MOST_PARTS)) if bounds else []
    parts = [(int(own[0, 0]), int(own[-1, 1])) for own in groups]
    without = (encoded(_without(text, start, end)) for start, end in parts)
    weights = falls(encoded(text), without, [name], info, run)[:, 0].tolist()
    least = LEAST_SHARE * max(weights, default=0)
    return [
        {"text": text[start:end], "start": start, "end": end, "weight": round(weight, 3)}
        for (start, end), weight in zip(parts, weights, strict=True)
        if weight > 0 and weight >= least
    ]


def _words_that_are_read(text: str, tokens: int) -> list[tuple[int, int]]:
    """A word has a token at least, so none past that many of either text of a pair is read."""
    cuts = [0, *(mark.end() for mark in re.finditer(PAIR_MARK, text)), len(text)]
    found = (_WORD.finditer(text, start, end) for start, end in pairwise(cuts))
    return [word.span() for words in found for word, _ in zip(words, range(tokens), strict=False)]


def _without(text: str, start: int, end: int) -> str:
    """A full stop takes the place of a text's only word, so that a pair stays one."""
    before, after = (re.split(f"[{PAIR_MARK}\t\n]", own) for own in (text[:start], text[end:]))
    is_alone = not (before[-1] + after[0]).strip()
    between = re.sub(f"[^{PAIR_MARK}\t\n]+", ".", text[start:end])
    return text[:start] + (between if is_alone or between != "." else " ") + text[end:]


@contextmanager
def saving_words(folder: Path, info: Any, run: Run) -> Iterator[Save]:
    out = OutputFolder(folder)
    rows: list[str] = []
    lines: list[str] = []

    def save(sample: Any, answer: Answer) -> None:
        text = checked_text(content_of(sample))
        scores = {label["name"]: label["score"] for label in answer["labels"]}
        for name in explained_classes(answer, info):
            words = deciding_words(text, name, info, run)
            record = {"text": text, "name": name, "score": scores[name], "words": words}
            lines.append(json.dumps(record, ensure_ascii=False) + "\n")
            label = f"{escape(name)} <small>{scores[name]:.0%}</small>"
            rows.append(f"<tr><th>{label}</th><td>{_marked(text, words)}</td></tr>\n")

    yield save
    page = Path(__file__).with_name("words.html").read_text("utf-8")
    written = (
        out.write_beside(PAGE_FILE, page.replace("ROWS", "".join(rows)).encode()),
        out.write_beside(LINES_FILE, "".join(lines).encode()),
    )
    console.print(f"In {folder}: the deciding words, in {written[0].name} and {written[1].name}.")


def _marked(text: str, words: list[dict[str, Any]]) -> str:
    most = max((word["weight"] for word in words), default=0) or 1
    parts = []
    at = 0
    for word in words:
        style = f"--depth: {word['weight'] / most:.2f}"
        parts += [
            escape(text[at : word["start"]]),
            f'<mark style="{style}">{escape(word["text"])}</mark>',
        ]
        at = word["end"]
    return "".join([*parts, escape(text[at:])]).replace(PAIR_MARK, "\n")
