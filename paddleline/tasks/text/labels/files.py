"""Which files of a source hold the texts, which split each is, and what they say."""

import mimetypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from paddleline.config.section import given
from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.labels.listing import Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.archives import is_archive
from paddleline.sources.filenames import Split, stem_of, words_of
from paddleline.sources.source import Folder, Source, open_source
from paddleline.sources.text import guess_encoding
from paddleline.tasks.text.labels.listing import NotText, TextListing, Unlabelled
from paddleline.tasks.text.labels.params import WrittenParams

MAX_BYTES = 10**9
STRAY_SHARE = 0.01  # of the lines; with more that are not UTF-8, the file has another encoding
_SUFFIXES = tuple(
    """.csv .tsv .txt .jsonl .ndjson .json .xlsx .conll .bio .iob .iob2 .bmes .train .dev .valid
    .test .testa .testb""".split()
)
_NOT_DATA = {"readme", "license", "licence", "notice", "submission", "requirements"}
_CONLL_SPLITS: dict[str, Split] = {"testa": "val", "testb": "test"}
_FEW_MEDIA = 5  # a logo or a plot may lie beside the texts

Reader = Callable[[str, bytes], None]  # adds a file's texts to a listing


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


def is_media(name: str) -> bool:
    kind = mimetypes.guess_type(name.strip())[0] or ""
    return kind.startswith(("image/", "video/"))


def is_mostly_media(names: list[str]) -> bool:
    media = sum(map(is_media, names))
    return media > _FEW_MEDIA or media >= len(names) / 2


def data_files(names: list[str]) -> list[str]:
    if len(names) == 1:
        return names
    readable = (name for name in names if name.lower().endswith(_SUFFIXES))
    return [name for name in readable if _NOT_DATA.isdisjoint(words_of(stem_of(name)))]


def split_of(name: str, params: WrittenParams) -> Split | None:
    """By the file's own name, or else by its nearest folder that has a split's."""
    *folders, file = name.split("/")
    words = [stem_of(file), *words_of(file), *reversed(folders)]
    splits = (params.split_named(word) or _CONLL_SPLITS.get(word) for word in words)
    return next(filter(None, splits), None)


def read_files(
    source: Source, names: list[str], params: WrittenParams, listing: TextListing, read: Reader
) -> None:
    """Files that are named after splits are all read, and then no others."""
    of_splits = [name for name in names if split_of(name, params)]
    used = defaultdict(list)
    refusals: dict[str, NotText] = {}
    for name in of_splits or names:
        split = split_of(name, params)
        start = len(listing.entries)
        try:
            read(name, file_bytes(source, name))
        except NotText as error:
            if split == "train" or (split and not isinstance(error, Unlabelled)):
                raise
            refusals[name] = error
            continue
        used[split].append(name)
        listing.label_files.append(source.path / name)
        for entry in listing.entries[start:]:
            entry.split = entry.split or split
    if not used:
        raise next(iter(refusals.values()), NotText(f"{source.path} has no file of texts."))
    for files in used.values():
        if len({re.sub(r"\d+", "", name) for name in files}) > 1:  # or they are parts of one
            choice = setting("label_file")
            raise Unclear(f"{some(files)} could each hold the texts. Choose with {choice}.")
    for name in names:
        if source.path / name not in listing.label_files:
            why = f" ({refusals[name]})" if name in refusals else ""
            listing.remarks.append(
                Problem.of_file(name, "unused", f"no texts were taken from it{why}")
            )


def file_bytes(source: Source, name: str) -> bytes:
    try:
        if source.size(name) > MAX_BYTES:
            raise UserError(f"{name} is past a text file's limit of {MAX_BYTES // 10**9} GB.")
        return source.read(name, MAX_BYTES)
    except OSError as error:
        raise UserError(f"{Path(source.path, name)}: {error.strerror or error}.") from None


def decoded(data: bytes, name: str, params: WrittenParams, listing: TextListing) -> str:
    """A stray byte becomes a surrogate, so that only its own text is left out."""
    encoding = params.encoding or "utf-8"
    odd = [] if params.encoding else list(_not_utf8(data))
    is_wide = not params.encoding and b"\0" in data[:100]
    if is_wide or len(odd) > max(1, STRAY_SHARE * data.count(b"\n")):
        encoding = guess_encoding(data)
        if odd and not encoding.startswith("utf"):
            example = repr(odd[0].decode(encoding, "replace")[:60])
            listing.remarks.append(
                Problem.of_encoding(name, encoding, example, setting("encoding"))
            )
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeDecodeError:
        raise UserError(f"{name} is not {encoding}. Set {setting('encoding')}.") from None
    return text.lstrip("\ufeff").rstrip("\x1a\0").replace("\r\n", "\n").replace("\r", "\n")


def _not_utf8(data: bytes) -> Iterator[bytes]:
    for line in data.splitlines():
        if not line.isascii() and line.decode(errors="ignore").encode() != line:
            yield line
