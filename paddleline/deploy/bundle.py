"""A bundle is a folder with a model and all that is needed to run it correctly."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field

from paddleline.config.stored import Stored
from paddleline.data.cache import BaseSplit
from paddleline.errors import UserError
from paddleline.models.info import BUNDLE_FILE, ONNX_FILE, AnyModelInfo
from paddleline.models.lineage import Step
from paddleline.models.runtime import RUNTIME

CARD_FILE = "README.md"
NO_BUNDLE_FILE = "why_empty.txt"  # in place of the recommended bundle, where there is none

SEEN_FILE = "seen.json"
DIGEST_BYTES = 8


class Bundle(Stored):
    model: AnyModelInfo
    runtime: str = RUNTIME  # the one that it was scored and timed in
    # The task's metrics and the number of samples; then the same in ONNX Runtime, if that differs.
    val: dict[str, float] = Field(default_factory=dict)
    portable_val: dict[str, float] = Field(default_factory=dict)
    cross_validated: bool = False  # if so, it has trained on val, and those are estimates
    lineage: list[Step] = Field(default_factory=list)
    checksums: dict[str, str] = Field(default_factory=dict)  # SHA-256, by path within the bundle

    def seal(self, folder: Path) -> None:
        """Describe the files in `folder`, which makes it a bundle."""
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        checksums = {file.relative_to(folder).as_posix(): _checksum(file) for file in files}
        self.model_copy(update={"checksums": checksums}).write(folder / BUNDLE_FILE)

    def intact(self, folder: Path, name: str = ONNX_FILE) -> Path:
        """One of its files. Each is checked when used, so a deployment may leave others behind."""
        if name not in self.checksums:
            raise UserError(f"{folder} was exported without {name}.")
        file = folder / name
        if not file.is_file() or _checksum(file) != self.checksums[name]:
            raise UserError(
                f"{file} is missing or damaged: its checksum differs. Copy it again or, in its "
                "workspace, run `paddleline doctor`."
            )
        return file


def open_bundle(folder: Path) -> Bundle:
    if (folder / NO_BUNDLE_FILE).is_file():
        raise UserError(f"{folder} is empty: {(folder / NO_BUNDLE_FILE).read_text().strip()}")
    if not (folder / BUNDLE_FILE).is_file():
        raise UserError(f"{folder} is not a bundle: it has no {BUNDLE_FILE}. See results/export/.")
    return Bundle.read(folder / BUNDLE_FILE)


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Seen(Stored):
    """By split, the start of each file's SHA-256. val guided the choices."""

    splits: dict[str, list[str]]


def write_seen(splits: Mapping[str, BaseSplit], folder: Path) -> None:
    digests = {name: sorted(map(short, split.digests())) for name, split in splits.items()}
    Seen(splits=digests).write(folder / SEEN_FILE)


def read_seen(bundle: Bundle, folder: Path) -> dict[str, str] | None:
    """Each short digest's split. A bundle may be too old to say, or have left the file behind."""
    if SEEN_FILE not in bundle.checksums or not (folder / SEEN_FILE).exists():
        return None
    splits = Seen.read(bundle.intact(folder, SEEN_FILE)).splits
    return {digest: name for name in ("val", "train") for digest in splits.get(name, ())}


def short(digest: bytes) -> str:
    return digest[:DIGEST_BYTES].hex()
