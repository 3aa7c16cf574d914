"""Spans from a tag for each word: IOB1, IOB2, BIOES, BILOU, BMES, or only a class."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from paddleline.tasks.tagging.labels.listing import Span

_TAG = re.compile(r"O|[BIESLUM][-_].+|[BI]", re.IGNORECASE)
_ROLE_LAST = re.compile(r"(.+)[-_]([BIES])")  # as PaddleNLP's LOC-B
_IDEOGRAPHS = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_MOSTLY = 0.8


def scheme_of(written: Iterable[str]) -> dict[str, str]:
    """Each of these that is a tag, in the form B-PER. Empty if most are none."""
    counts = Counter(written)
    others = counts.keys() - {"O", ""}
    turned = {tag: match for tag in others if (match := _ROLE_LAST.fullmatch(tag))}
    scheme = {tag: tag for tag in counts if _TAG.fullmatch(tag)}
    if len(turned) > _MOSTLY * len(others):
        scheme = {"O": "O"} | {tag: f"{own[2]}-{own[1]}" for tag, own in turned.items()}
    elif counts["O"] > counts.total() / 3 and others.isdisjoint(scheme):
        scheme |= {tag: f"I-{tag}" for tag in others}
    return scheme if sum(counts[tag] for tag in scheme) > _MOSTLY * counts.total() else {}


def joined(words: Sequence[str], tags: Sequence[str]) -> tuple[str, list[Span]]:
    """The sentence, and its spans."""
    is_unspaced = sum(bool(_IDEOGRAPHS.match(word)) for word in words) > len(words) / 3
    text = ""
    spans: list[Span] = []
    open_name = None
    for word, tag in zip(words, tags, strict=True):
        # Among Chinese characters, a Latin word is often spelt out with a letter on each line.
        is_latin_word = len(word) > 1 and (text[-1:] + word).isascii()
        start = len(text) + bool(text and (is_latin_word or not is_unspaced))
        text = text.ljust(start) + word
        role, name = tag[0].upper(), tag[2:] or "span"
        if role in "IMEL" and name == open_name:
            spans[-1] = spans[-1]._replace(end=len(text))
        elif role != "O":
            spans.append(Span(start, len(text), name))
        open_name = name if role in "BIM" else None
    return text, spans
