"""CoNLL: a word and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterator, Sequence

from paddleline.errors import UserError
from paddleline.labels.params import setting
from paddleline.tasks.tagging.labels.listing import Span, SpanListing
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.text.labels.listing import NotText, entry_at

TAG = re.compile(r"O|[BIESLUM][-_].+|[BI]", re.IGNORECASE)
_IDEOGRAPHS = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_JUDGED_LINES = 2000

Sentence = list[tuple[int, list[str]]]  # each line's number and fields


def read_conll(text: str, name: str, params: PrepareParams, listing: SpanListing) -> None:
    sentences = list(_sentences(text, params.delimiter))
    lines = [fields for sentence in sentences for _, fields in sentence]
    word, tag = _columns(lines[:_JUDGED_LINES], name, params)
    listing.layout = "conll"
    listing.facts.append(f"{name}: CoNLL; words in column {word + 1}, and tags in column {tag + 1}")
    for sentence in sentences:
        odd = [n for n, fields in sentence if not TAG.fullmatch("".join(fields[tag : tag + 1]))]
        if odd:
            listing.refuse(
                entry_at(name, odd[0]), "unreadable", "the line has no tag, as O or B-PER"
            )
            continue
        words, tags = ([fields[column] for _, fields in sentence] for column in (word, tag))
        listing.add_tagged(entry_at(name, sentence[0][0]), *joined(words, tags))


def joined(words: Sequence[str], tags: Sequence[str]) -> tuple[str, list[Span]]:
    """The sentence, and its spans. Tags may be IOB1, IOB2, BIOES, BILOU or BMES."""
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


def _sentences(text: str, delimiter: str | None) -> Iterator[Sentence]:
    sentence: Sentence = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        separator = delimiter or ("\t" if "\t" in line.strip() else " ")
        fields = [own.strip() for own in line.split(separator) if own.strip(" ")]
        if not any(fields) or fields[0] == "-DOCSTART-":
            if sentence:
                yield sentence
            sentence = []
        elif sentence or not line.startswith("# ") or any(map(TAG.fullmatch, fields[1:])):
            sentence.append((number, fields))


def _columns(lines: list[list[str]], name: str, params: PrepareParams) -> tuple[int, int]:
    """Of several columns of tags, such as chunks and entities, the last is taken."""

    def mostly(column: int, pattern: re.Pattern[str]) -> bool:
        matches = sum(bool(pattern.fullmatch("".join(f[column : column + 1]))) for f in lines)
        return matches > 0.8 * len(lines)

    width = max(map(len, lines), default=0)
    tags = [column for column in range(1, min(width, 12)) if mostly(column, TAG)]
    if not tags:
        raise NotText(f"{name} has no column of tags such as O and B-PER.")
    word = int(tags[0] > 1 and mostly(0, re.compile(r"\d+")))  # words may be numbered
    settings = {"text_column": params.text_column, "label_column": params.label_column}
    for key, value in settings.items():
        if value and value not in map(str, range(1, tags[-1] + 2)):
            raise UserError(f"{setting(key, value)}: give the column's number, from 1.")
    return int(params.text_column or word + 1) - 1, int(params.label_column or tags[-1] + 1) - 1
