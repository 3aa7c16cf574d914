"""Brings texts that have no labels into the form that other samples have: a file for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from paddleline.console import warn
from paddleline.deploy.part import inference_part
from paddleline.deploy.tables import table_rows
from paddleline.errors import BadInput
from paddleline.labels.tables.table import TABLE_SUFFIXES
from paddleline.sources.archives import is_archive


@contextmanager
def as_files(path: Path, info: Any) -> Iterator[Path]:
    """A folder or an archive stays as it is. A table or a file of lines becomes an archive."""
    part = inference_part(info.task)
    is_table = path.name.lower().endswith(TABLE_SUFFIXES)
    if not part.takes_text or path.is_dir() or (is_archive(path) and not is_table):
        yield path
        return
    texts = [row.sample for row in table_rows(path, info)] if is_table else part.samples_in(path)
    with TemporaryDirectory() as scratch:
        archive = Path(scratch, f"{path.name}.zip")
        with ZipFile(archive, "w") as files:
            for number, text in enumerate(texts, 1):
                try:
                    files.writestr(f"{number}.txt", part.as_file(text))
                except BadInput as error:
                    warn(f"{path}: text {number} is left out: {error}")
        yield archive
