"""Remembers the last run's work on each sample, so that adding a few costs only those few.

It lies outside the stages' outputs and never changes a result: records are found by the sample's
content, under a key that covers the code, the libraries and the settings that made them.
"""

import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from paddleline.data.pack import Pack, Record, digest_of, pack_files


class Memo:
    def __init__(self, folder: Path, settings: str = "") -> None:
        """`settings` must name the versions of any libraries that decode."""
        key = digest_of(_loaded_code() + settings.encode())
        self._folder = folder / key.hex()
        self._rows: dict[bytes, tuple[Pack, int]] = {}
        for data in self._folder.glob("*.bin"):
            with suppress(OSError, ValueError, EOFError):  # a damaged memo only costs time
                pack = Pack(data)
                for row, digest in enumerate(pack.index["digest"].tolist()):
                    if pack.is_intact(row):
                        self._rows[digest] = pack, row

    def __contains__(self, digest: bytes) -> bool:
        return digest in self._rows

    def __getitem__(self, digest: bytes) -> Record:
        pack, row = self._rows[digest]
        return pack[row]

    def replace_with(self, stems: Iterable[Path]) -> None:
        """Remember these packs instead. They are hard-linked, so they take no further space."""
        shutil.rmtree(self._folder.parent, ignore_errors=True)
        with suppress(OSError):  # a file system without hard links goes without the memo
            self._folder.mkdir(parents=True)
            for stem in stems:
                for file in pack_files(stem):
                    (self._folder / file.name).hardlink_to(file)


def _loaded_code() -> bytes:
    """All of ours that this process has imported, so it holds the decoder wherever that lies."""
    ours = [module for name, module in sys.modules.items() if name.startswith("paddleline.")]
    files = {vars(module).get("__file__") for module in ours}
    return b"".join(Path(file).read_bytes() for file in sorted(filter(None, files)))
