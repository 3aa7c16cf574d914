"""Tells a data set's form, and reads those that are no tables: lines, and class folders."""

import re
from collections import Counter
from functools import partial

from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.listing import Entry, Problem, Unclear
from paddleline.labels.records import JSON_SUFFIXES, numbered_lines
from paddleline.sources.source import Source
from paddleline.sources.text import tidy
from paddleline.tasks.text.labels import cells
from paddleline.tasks.text.labels.files import (
    data_files,
    decoded,
    file_bytes,
    opened,
    read_files,
)
from paddleline.tasks.text.labels.listing import NotText, TextListing, entry_at
from paddleline.tasks.text.labels.params import PrepareParams
from paddleline.tasks.text.labels.table import read_table

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)")
_LEAST_DOCUMENTS = 6
_NO_CLASS = {"unsup", "unlabeled", "unlabelled"}

Lines = list[tuple[int, str]]


def list_texts(params: PrepareParams) -> TextListing:
    source, names = opened(params)
    listing = TextListing("table")
    documents = _documents(names, params)
    if params.layout == "folders" or (
        params.layout == "auto" and len(documents) >= _LEAST_DOCUMENTS
    ):
        _read_folders(source, documents, params, listing)
    else:
        read = partial(_read_file, params=params, listing=listing)
        read_files(source, data_files(names), params, listing, read)
    listing.merge_spellings()
    listing.multi_label |= bool(params.multi_label)
    if params.multi_label is False:
        listing.multi_label = False
        for entry in listing.entries:
            if len(entry.labels) != 1:
                raise UserError(
                    f"{entry.file} has not one label, but prepare.multi_label is false."
                )
    return listing


def _read_file(name: str, data: bytes, params: PrepareParams, listing: TextListing) -> None:
    if name.lower().endswith(".xlsx"):
        return read_table(cells.from_workbook(data, name, params.sheet), name, params, listing)
    text = decoded(data, name, params, listing)
    if name.lower().endswith(JSON_SUFFIXES):
        return read_table(cells.from_json(text, name, listing), name, params, listing)
    lines = numbered_lines(text)
    layout = params.layout if params.layout != "auto" else _layout_of(name, lines, params)
    if layout == "table":
        return read_table(cells.from_delimited(text, name, params.delimiter), name, params, listing)
    listing.layout = layout
    if layout == "fasttext":
        return _read_fasttext(name, lines, listing)
    return _read_lines(name, lines, listing)


def _layout_of(name: str, lines: Lines, params: PrepareParams) -> str:
    if sum("__label__" in line for _, line in lines) > len(lines) / 2:
        return "fasttext"
    is_set = params.delimiter or params.text_column or params.label_column
    has_tabs = sum("\t" in line.strip() for _, line in lines) > len(lines) / 2
    if is_set or has_tabs or name.lower().endswith((".csv", ".tsv")):
        return "table"
    # Texts start with the same few words too, but many with a word of their own.
    firsts = Counter(line.split()[0] for _, line in lines)
    is_rare = sum(count == 1 for count in firsts.values()) <= max(1, len(lines) / 50)
    has_texts = len({line.split(None, 1)[-1] for _, line in lines}) > len(firsts)
    is_glued = any(re.search(r"\w[,;|]\w", first) for first in firsts)
    return "lines" if is_rare and has_texts and not is_glued else "table"


def _read_lines(name: str, lines: Lines, listing: TextListing) -> None:
    listing.facts.append(f"{name}: a label, then the text, on each line")
    for number, line in lines:
        label, *text = line.split(None, 1)
        listing.add(entry_at(name, number, (tidy(label),)), "".join(text).strip())


def _read_fasttext(name: str, lines: Lines, listing: TextListing) -> None:
    listing.facts.append(f"{name}: fastText's lines")
    for number, line in lines:
        entry = entry_at(name, number, tuple(dict.fromkeys(map(tidy, _FASTTEXT.findall(line)))))
        listing.multi_label |= len(entry.labels) > 1
        if entry.labels:
            listing.add(entry, _FASTTEXT.sub("", line).strip().removeprefix(", "))
        else:
            listing.refuse(entry, "unlabelled", "the line has no __label__")


def _documents(names: list[str], params: PrepareParams) -> list[str]:
    """The plain files that lie at the commonest depth, if they fill two folders or more."""
    plain = [n for n in names if re.search(r"/[^./]+$|/[^/]+\.txt$", n, re.IGNORECASE)]
    depths = Counter(name.count("/") for name in plain)
    documents = [name for name in plain if name.count("/") == depths.most_common(1)[0][0]]
    classes = {_unsplit_folders(name, params) for name in documents}
    return documents if 1 < len(classes) <= len(documents) / 2 else []


def _unsplit_folders(name: str, params: PrepareParams) -> tuple[str, ...]:
    return tuple(folder for folder in name.split("/")[:-1] if not params.split_named(folder))


def _read_folders(
    source: Source, documents: list[str], params: PrepareParams, listing: TextListing
) -> None:
    if not documents:
        raise NotText(f"{source.path} has no class folders of text files.")
    outer = sorted({"/".join(_unsplit_folders(name, params)[:-1]) for name in documents})
    if len(outer) > 1:
        raise Unclear(f"{some(outer)} each hold class folders. Name one of them as the data.")
    listing.layout = "folders"
    for name in sorted(documents, key=source.position):
        folders = _unsplit_folders(name, params)
        if not folders or folders[-1].lower() in _NO_CLASS:
            listing.remarks.append(Problem.of_file(name, "unlabelled", "it is in no class folder"))
            continue
        data = file_bytes(source, name)
        if b"\0" in data and not name.lower().endswith(".txt"):
            raise NotText(f"{name} is no text.")
        split = next(filter(None, map(params.split_named, name.split("/")[:-1])), None)
        entry = Entry(name, (tidy(folders[-1]),), split)
        listing.add(entry, decoded(data, name, params, listing).strip())
    listing.entries.sort(key=lambda entry: entry.file)
    for entry in listing.entries[:1]:
        listing.facts.append(f"Layout: class folders, so {entry.file} is {entry.labels[0]}")
