"""What a file's name says about it."""

from pathlib import PurePosixPath
from typing import Literal

Split = Literal["train", "val", "test"]


IMAGE_SUFFIXES = tuple(
    """.jpg .jpeg .jpe .jfif .png .webp .bmp .tif .tiff .gif .ppm .pgm .pbm .avif .jp2
    .heic .heif""".split()
)
_SIDECAR_SUFFIXES = tuple(
    """.txt .md .rst .csv .tsv .json .jsonl .xml .xmp .aae .yaml .yml .toml .ini .db .log .html .pdf
    .doc .docx .xls .xlsx .py .ipynb .sh .mat .npy .cache .dvc .lnk .url .zip .tar .gz
    .tgz""".split()
)
_LITTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "icon\r"}
_NOTICES = {"license", "licence", "readme", "copying", "notice", "authors"}

_SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def is_litter(name: str) -> bool:
    """Whether a file or folder was left by an operating system or a tool."""
    return name.startswith(".") or name.lower() in _LITTER


def has_image_suffix(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES)


def may_be_image(path: str) -> bool:
    """Unknown suffixes count, so that an image is never passed over without a word."""
    name = path.rpartition("/")[2].lower()
    return not name.endswith(_SIDECAR_SUFFIXES) and name not in _NOTICES


def split_named(word: str) -> Split | None:
    return _SPLITS.get(word.strip().lower())


def split_of_list(path: str) -> Split | None:
    """The split that a label file is named after, as in `train_list.txt` or `Val.csv`."""
    stem = PurePosixPath(path).stem.lower().replace("-", "_")
    for suffix in ("_list", "_labels", "_label"):
        stem = stem.removesuffix(suffix)
    return split_named(stem)
