"""What a file's name says about it."""

import re
from pathlib import PurePosixPath
from typing import Literal

Split = Literal["train", "val", "test"]

_LITTER = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "icon\r"}
_HIDDEN_BY_TOOLS = tuple(
    ".git .dvc .ipynb .thumb .trash .cache .venv .apple .picasa .@ ._ .comments .snakemake".split()
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainval", "trainlist"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "testlist", "eval", "evaluation"), "test"),
}


def is_litter(name: str) -> bool:
    """Whether a file or folder was left by an operating system or a tool."""
    # A dot before a digit can start a class name, such as the calibre `.22`.
    is_hidden = name.startswith(".") and not name[1:2].isdigit()
    return is_hidden or name.startswith("~$") or name.lower() in _LITTER  # ~$: Excel's lock


def may_be_hidden_class(folder: str) -> bool:
    """Whether a folder that is passed over may be the user's own, as `.NET` is."""
    return folder.startswith(".") and not folder.lower().startswith(_HIDDEN_BY_TOOLS)


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def words_of(name: str) -> list[str]:
    """`ISIC_TrainSet2` is isic, train, set and 2."""
    return [word.lower() for word in _WORD.findall(name)]


def split_named(word: str) -> Split | None:
    return _SPLITS.get(word.strip().lower())


def split_of_list(path: str) -> Split | None:
    """The split that a label file is named after, as in `train_list.txt` or `Val.csv`."""
    stem = PurePosixPath(path).stem.lower().replace("-", "_")
    for suffix in ("_list", "_labels", "_label"):
        stem = stem.removesuffix(suffix)
    return split_named(stem)
