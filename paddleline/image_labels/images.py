"""An index of a source's images or clips, to look up the paths, URLs and ids in a label file."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from paddleline.data.names import unpadded
from paddleline.sources import source as sources
from paddleline.sources.filenames import stem_of
from paddleline.sources.gathered import Gathered
from paddleline.sources.source import Source
from paddleline.sources.text import tidy
from paddleline.vision.images.files import IMAGE_FILES, may_be_image

Folders = tuple[str, ...]

# Label Studio puts a random prefix before an uploaded file's name.
_UPLOAD = re.compile(r"^/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")
# That may be on the file too, and Kinetics adds a clip's seconds to its id.
_ADDED = re.compile(r"^[0-9a-f]{8}-(?=.)|(?<=^[\w-]{11})_\d{6}_\d{6}$")
_LOCAL_FILE = "/data/local-files/?d="


class Images:
    def __init__(self, source: Source, files: list[str] | None = None) -> None:
        self.source = source
        self.has_suffix = source.samples.has_suffix
        self.noun = source.samples.noun
        self.files = list(filter(may_be_image, source.names)) if files is None else files

    def no_list_in(self, name: str) -> str:
        """Why that file is not a list of labels."""
        path, suffix = ("an image path", "jpg") if self.noun == "image" else ("a path", "mp4")
        return (
            f"{name}: no line holds {path} and a label, like `cat/1.{suffix} 0`. "
            "For another kind of data, name it, as in --task text."
        )

    @cached_property
    def by_folder(self) -> dict[Folders, list[str]]:
        files = defaultdict(list)
        for file in self.files:
            files[file.rpartition("/")[0]].append(file)
        return {tuple(filter(None, folder.split("/"))): names for folder, names in files.items()}

    def with_stem_of(self, written: str) -> dict[str, list[str]]:
        """The images with this file name and any suffix, grouped by the name of their folder."""
        name = plain_path(written).rpartition("/")[2]
        if not self.has_suffix(name):
            by_whole_name = self._by_stem.get(_key(name))
            if by_whole_name:
                return by_whole_name
        has_suffix = self.has_suffix(name) or name.rpartition(".")[2].isalpha()
        if has_suffix and may_be_image(name):
            return self._by_stem.get(_key(stem_of(name)), {})
        return {}

    def frames_in(self, written: str) -> int:
        """How many files the folder of that name has, where folders are clips."""
        folders = self.source.folders if isinstance(self.source, Gathered) else {}
        files = (file for own in self.with_stem_of(written).values() for file in own)
        return len(folders.get(next(files, ""), ()))

    def has_stem_of(self, written: str) -> bool:
        return bool(self.with_stem_of(written))

    def has_path(self, written: str) -> bool:
        """Whether this is the whole of an image's path, or the end of it."""
        ending = folded(f"/{plain_path(written).removeprefix('./')}")
        for files in self.with_stem_of(written).values():
            for file in files:
                path = folded(f"/{file}")
                without_suffix = path.rpartition(".")[0]
                if path.endswith(ending) or without_suffix.endswith(ending):
                    return True
        return False

    def is_named_by(self, cell: str) -> bool:
        return self.has_suffix(plain_path(cell)) or self.has_stem_of(cell)

    @cached_property
    def _by_stem(self) -> dict[str, dict[str, list[str]]]:
        index: dict[str, dict[str, list[str]]] = {}
        for folder, files in self.by_folder.items():
            parent = folded(folder[-1]) if folder else ""
            for file in files:
                for stem in {stem_of(file), _ADDED.sub("", stem_of(file))}:
                    index.setdefault(_key(stem), {}).setdefault(parent, []).append(file)
        return index


def plain_path(written: str) -> str:
    """The path in a URL, or in a path from Windows."""
    if written.startswith(_LOCAL_FILE):
        return unquote(written.removeprefix(_LOCAL_FILE)).replace("\\", "/")
    if re.match(r"\w+://[\w.:@-]*/", written):
        written = unquote(urlsplit(written).path)
    return _UPLOAD.sub("", written.replace("\\", "/"))


def folded(name: str) -> str:
    return tidy(name).casefold()


def _key(stem: str) -> str:
    """Uploads turn spaces into underscores, and spreadsheets drop an id's leading zeros."""
    return unpadded("_".join(folded(stem).split()))


def open_source(path: Path, name_encoding: str | None = None) -> Source:
    """One whose samples are images."""
    return sources.open_source(path, name_encoding, IMAGE_FILES)
