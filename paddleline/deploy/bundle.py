"""A bundle is a folder with a model and all that is needed to run it correctly."""

import hashlib
from pathlib import Path

from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE, ModelInfo
from paddleline.stored import Stored

BUNDLE_FILE = "bundle.json"


class Bundle(Stored):
    model: ModelInfo
    checksums: dict[str, str]  # SHA-256, by path within the bundle


def seal_bundle(folder: Path, model: ModelInfo) -> None:
    """Describe the model files in `folder`, which makes it a bundle."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    checksums = {file.relative_to(folder).as_posix(): _checksum(file) for file in files}
    Bundle(model=model, checksums=checksums).write(folder / BUNDLE_FILE)


def open_bundle(folder: Path) -> Bundle:
    """Only the ONNX file is checked, so a deployment may leave the others behind."""
    if not (folder / BUNDLE_FILE).is_file():
        raise UserError(f"{folder} is not a bundle: it has no {BUNDLE_FILE}. See results/export/.")
    bundle = Bundle.read(folder / BUNDLE_FILE)
    model = folder / ONNX_FILE
    if not model.is_file() or _checksum(model) != bundle.checksums.get(ONNX_FILE):
        raise UserError(f"{model} is missing or damaged: its checksum differs. Copy it again.")
    return bundle


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
