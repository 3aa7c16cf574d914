"""Which files of a source hold the texts, which split each is, and what they say."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TypeVar

from paddleline.config.section import given
from paddleline.data.files import is_media
from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.class_names import read_class_names
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Problem, Unclear
from paddleline.labels.params import setting
from paddleline.labels.tables.table import TABLE_SUFFIXES, NoColumn
from paddleline.sources.archives import is_archive
from paddleline.sources.filenames import Split, stem_of, words_of
from paddleline.sources.source import Folder, Source, open_source
from paddleline.tasks.text.labels.listing import NotText, TextListing
from paddleline.tasks.text.labels.params import WrittenParams

T = TypeVar("T")

_SUFFIXES = (
    *TABLE_SUFFIXES,
    ".txt",
    ".label",
    ".conll",
    ".conllu",
    ".iob2",
    ".iob",
    ".bio",
    ".bmes",
)
_UNREAD = tuple(".yml .yaml .xml .html .pdf .doc .docx .xls .ods .spacy .arrow .pkl .db".split())
_NOT_DATA = {"readme", "license", "licence", "notice", "submission", "requirements"}
_CONLL_SPLITS: dict[str, Split] = {"testa": "val", "testb": "test"}
_CLASS_FILE = re.compile(
    r"(.*/)?((class(es)?|labels?|tags?|categories|intents)(_?(names|list|map))?|mapping|id2label)"
    r"\.(txt|tsv|json|dic|dict)",
    re.IGNORECASE,
)
_SPLIT_SUFFIX = re.compile(r"\.(train|dev|valid|test[ab]?)(\.(annotated|gold|tagged|ner))?$", re.I)
_LARGEST_CLASS_FILE = 200_000


def opened(params: WrittenParams) -> tuple[Source, list[str]]:
    """The source, and the files in it that may count."""
    path = given(params.labels) or params.source
    if path.is_file() and not is_archive(path):
        return Folder(path.parent), [path.name]
    source = open_source(path, params.name_encoding or params.encoding)
    names = [name for name in source.names if not name.endswith("/")]
    if not params.label_file:
        return source, names
    chosen = [n for n in names if fnmatchcase(f"/{n}".lower(), f"*/{params.label_file}".lower())]
    if not chosen:
        raise UserError(f"{setting('label_file')}: {path} has no {params.label_file}.")
    return source, chosen


def data_files(names: list[str]) -> list[str]:
    if len(names) == 1:
        return [name for name in names if not name.lower().endswith(_UNREAD)]
    readable = (n for n in names if n.lower().endswith(_SUFFIXES) or _SPLIT_SUFFIX.search(n))
    return [name for name in readable if _NOT_DATA.isdisjoint(words_of(stem_of(name)))]


def text_file(source: Source, name: str, params: WrittenParams) -> LabelFile:
    """A stray byte becomes a surrogate, so that only its own text is left out."""
    return LabelFile(source, name, params.encoding, "surrogateescape")


def class_list(
    source: Source, names: list[str], params: WrittenParams, count: int = 0
) -> tuple[LabelFile, dict[int, str]] | None:
    """The file of class names beside the data. One of any name will do if it has `count`."""
    if params.class_names:
        name = source.find(params.class_names)
        if not name:
            raise UserError(f"{setting('class_names', params.class_names)} is not in the data.")
        file = LabelFile(source, name, params.encoding)
        return file, read_class_names(file)
    others = (name for name in names if len(names) > 1 and not split_of_file(stem_of(name), params))
    for name in sorted(others, key=lambda name: not _CLASS_FILE.fullmatch(name)):
        is_named = _CLASS_FILE.fullmatch(name)
        if (is_named or (count and name.endswith(".txt"))) and source.size(
            name
        ) < _LARGEST_CLASS_FILE:
            with suppress(UserError):
                file = LabelFile(source, name, params.encoding)
                found = read_class_names(file)
                are_names = not any(re.search(r"\t|.{100}", own) for own in found.values())
                are_words = not any(" " in own for own in found.values())
                if are_names and (is_named or (are_words and len(found) == count)):
                    return file, found
    return None


def split_of_file(name: str, params: WrittenParams) -> Split | None:
    """By the file's own name, or else by its nearest folder that has a split's."""
    *folders, file = name.split("/")
    words = [stem_of(file), *words_of(file), *reversed(folders)]
    splits = (params.split_named(word) or _CONLL_SPLITS.get(word) for word in words)
    return next(filter(None, splits), None)


def read_files(
    names: list[str], params: WrittenParams, listing: TextListing, read: Callable[[LabelFile], T]
) -> list[tuple[T, Split | None]]:
    """Files that are named after splits are all read, train's first, and then no others."""
    source = listing.source
    splits = {name: split_of_file(name, params) for name in data_files(names)}
    chosen = [name for name in splits if splits[name]] or list(splits)
    found = {}
    refusals: dict[str, UserError] = {}
    for name in sorted(chosen, key=lambda name: splits[name] != "train"):
        file = text_file(source, name, params)
        try:
            found[name] = read(file)
        except (NotText, NoColumn) as error:
            if splits[name] == "train" or (splits[name] and type(error) is NotText):
                raise
            refusals[name] = error
        else:
            listing.label_files.append(source.path / name)
            listing.remarks += file.remarks
    if not found:
        formats = "Save the texts and their labels as CSV, xlsx, JSON or Parquet."
        raise next(iter(refusals.values()), NotText(f"{some(names, 3)} cannot be read. {formats}"))
    by_split = defaultdict(list)
    for name in found:
        by_split[splits[name]].append(name)
    for files in by_split.values():
        if len({re.sub(r"-[\da-f]{16}|\d+", "", name) for name in files}) > 1:  # or parts of one
            choice = setting("label_file")
            raise Unclear(f"{some(files)} could each hold the texts. Choose with {choice}.")
    others = (n for n in names if n not in found and _NOT_DATA.isdisjoint(words_of(stem_of(n))))
    for name in filter(lambda own: not is_media(own), others):
        as_split = f". If it is a split, set {setting('split_names', f'{stem_of(name)}=test')}"
        why = f" ({refusals[name]})" if name in refusals else as_split * (name in splits)
        listing.remarks.append(Problem.of_file(name, "unused", f"no texts were taken from it{why}"))
    return [(found[name], splits[name]) for name in sorted(found)]
