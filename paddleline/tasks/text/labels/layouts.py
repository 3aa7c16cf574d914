"""Tells a data set of class folders from one of tables, and reads the folders."""

import re
from collections import Counter

from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.listing import Entry, Problem, Unclear
from paddleline.sources.text import tidy
from paddleline.tasks.text.labels.files import opened, split_of_file, text_file
from paddleline.tasks.text.labels.listing import NotText, TextListing
from paddleline.tasks.text.labels.params import PrepareParams
from paddleline.tasks.text.labels.table import read_tables

_LEAST_DOCUMENTS = 6
_SAMPLED_DOCUMENTS = 100
_NO_CLASS = {"unsup", "unlabeled", "unlabelled"}


def list_texts(params: PrepareParams, is_sample: bool = False) -> TextListing:
    source, names = opened(params)
    listing = TextListing("folders", source, is_sample=is_sample)
    documents = _documents(names, params)
    if params.layout == "folders" or (
        params.layout == "auto" and len(documents) >= _LEAST_DOCUMENTS
    ):
        _read_folders(documents, params, listing)
    else:
        read_tables(names, params, listing)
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


def _documents(names: list[str], params: PrepareParams) -> list[str]:
    """The plain files that lie at the commonest depth, if they fill two folders or more."""
    plain = [n for n in names if re.search(r"/[^./]+$|/[^/]+\.txt$", n, re.IGNORECASE)]
    depths = Counter(name.count("/") for name in plain)
    documents = [name for name in plain if name.count("/") == depths.most_common(1)[0][0]]
    classes = {_unsplit_folders(name, params) for name in documents}
    return documents if 1 < len(classes) <= len(documents) / 2 else []


def _unsplit_folders(name: str, params: PrepareParams) -> tuple[str, ...]:
    *outer, last = name.split("/")[:-1]
    outer = [folder for folder in outer if not split_of_file(folder, params)]
    return tuple(outer if params.split_named(last) else [*outer, last])


def _read_folders(documents: list[str], params: PrepareParams, listing: TextListing) -> None:
    source = listing.source
    if not documents:
        raise NotText(f"{source.path} has no class folders of text files.")
    outer = sorted({"/".join(_unsplit_folders(name, params)[:-1]) for name in documents})
    if len(outer) > 1:
        raise Unclear(f"{some(outer)} each hold class folders. Name one of them as the data.")
    documents = sorted(documents, key=source.position)
    sample = documents[:: len(documents) // _SAMPLED_DOCUMENTS + 1]
    # One short text says too little of the code page that all share.
    source.encoding_of(
        b" ".join(text_file(source, name, params).data()[:10_000] for name in sample)
    )
    for name in sample if listing.is_sample else documents:
        folders = _unsplit_folders(name, params)
        if not folders or folders[-1].lower() in _NO_CLASS:
            listing.remarks.append(Problem.of_file(name, "unlabelled", "it is in no class folder"))
            continue
        file = text_file(source, name, params)
        if "\0" in file.text and not file.has_suffix(".txt"):
            raise NotText(f"{name} is no text.")
        others = (own for own in name.split("/")[:-1] if own != folders[-1])
        split = next(filter(None, (split_of_file(own, params) for own in others)), None)
        entry = Entry(name, (tidy(folders[-1]),), split)
        listing.add(entry, file.text.strip())
        listing.remarks += file.remarks
    listing.entries.sort(key=lambda entry: entry.file)
    for entry in listing.entries[:1]:
        listing.facts.append(f"Layout: class folders, so {entry.file} is {entry.labels[0]}")
