"""CoNLL: a word and its tag on each line, and an empty line after each sentence."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from paddleline.errors import UserError
from paddleline.labels.params import setting
from paddleline.labels.tables.rows import Row
from paddleline.labels.tables.table import Table
from paddleline.tasks.tagging.labels.offsets import Written
from paddleline.tasks.tagging.labels.params import PrepareParams
from paddleline.tasks.tagging.labels.tags import joined, scheme_of
from paddleline.tasks.text.labels.listing import NotText, TextListing, entry_at

WORD_HEADINGS = ("word", "token", "words", "tokens")
_JUDGED_LINES = 2000
_MOST_COLUMNS = 12

Sentence = list[Row]


def read_conll(
    found: Iterator[Sentence],
    name: str,
    params: PrepareParams,
    listing: TextListing,
    word: int | None = None,
) -> list[Written]:
    sentences = list(islice(found, 200 if listing.is_sample else None))
    rows = list(chain.from_iterable(sentences))
    tag = _tag_column(rows[:_JUDGED_LINES], name)
    if word is None:
        are_numbered = sum(row.cell(0).isdecimal() for row in rows) > 0.8 * len(rows)
        word = _numbered(params, "text_column", int(not tag or (tag > 1 and are_numbered)))
        tag = _numbered(params, "label_column", tag)
    listing.layout = "conll"
    listing.facts.append(f"{name}: CoNLL; words in column {word + 1}, and tags in column {tag + 1}")
    scheme = scheme_of(row.cell(tag) for row in rows)
    tagged = []
    for sentence in sentences:
        odd = [row.line for row in sentence if row.cell(tag) not in scheme]
        if odd:
            listing.refuse(
                entry_at(name, odd[0]), "unreadable", "the line has no tag, as O or B-PER"
            )
        else:
            words = [row.cell(word) for row in sentence]
            text, spans = joined(words, [scheme[row.cell(tag)] for row in sentence])
            tagged.append(Written.of_words(entry_at(name, sentence[0].line), text, spans))
    return tagged


def sentences_in(lines: Iterable[str], delimiter: str | None) -> Iterator[Sentence]:
    """PaddleNLP has a whole sentence on a line, with \\2 between its words and between its tags."""
    sentence: Sentence = []
    for number, line in enumerate(chain(lines, [""]), 1):
        separator = delimiter or ("\t" if "\t" in line.strip() else " ")
        fields = [own.strip() for own in line.split(separator) if own.strip(" ")]
        is_comment = not sentence and line.startswith(("# ", "#\t")) and not scheme_of(fields[-1:])
        if "\2" in line:
            pairs = zip_longest(*(own.split("\2") for own in line.split("\t")), fillvalue="")
            yield [Row(number, list(pair)) for pair in pairs]
        elif not any(fields) or fields[0] == "-DOCSTART-":
            if sentence:
                yield sentence
            sentence = []
        elif not is_comment and fields != ["text_a", "label"]:
            sentence.append(Row(number, fields))


def sentences_of(table: Table) -> Iterator[Sentence]:
    """A column numbers them, perhaps only in their first rows. Else empty rows part them."""
    column = next((c for c in table.filled() if table.key(c).startswith("sent")), None)
    sentence: Sentence = []
    for row in table.stream():
        if column is None:
            is_new = sentence and row.line > sentence[-1].line + 1
        else:
            is_new = sentence and row.cell(column) not in ("", sentence[0].cell(column))
        if is_new:
            yield sentence
            sentence = []
        sentence.append(row)
    yield sentence


def _tag_column(rows: list[Row], name: str) -> int:
    """Of several, such as chunks and entities, the last. But not one of spans within spans."""
    width = min(max((len(row.cells) for row in rows), default=0), _MOST_COLUMNS)
    schemes = {column: scheme_of(row.cell(column) for row in rows) for column in range(width)}
    # Prose can look like tags: one line that has "e-mail" in it, or lines that start with "I".
    schemes = {column: own for column, own in schemes.items() if own.keys() - {"I", "i"}}
    classes = {column: {tag[2:] for tag in own.values()} for column, own in schemes.items()}
    if not classes or width < 2 or len(rows) < 2:
        cause = "no column of tags such as O and B-PER" if rows else "no words: it is empty"
        raise NotText(f"{name} has {cause}.")
    last = max(classes)
    classes = {column: own for column, own in classes.items() if column or not last}
    return next(column for column, own in classes.items() if own >= classes[last])


def _numbered(params: PrepareParams, key: str, default: int) -> int:
    value = getattr(params, key)
    if value and value not in map(str, range(1, _MOST_COLUMNS + 1)):
        raise UserError(f"{setting(key, value)}: give the column's number, from 1.")
    return int(value) - 1 if value else default
