"""A folder or an archive whose samples are images."""

from pathlib import Path

from paddleline.sources import source
from paddleline.vision.images.files import IMAGE_FILES


def open_source(path: Path, name_encoding: str | None = None) -> source.Source:
    return source.open_source(path, name_encoding, IMAGE_FILES)
