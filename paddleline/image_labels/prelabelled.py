"""Tells what `predict --out` wrote into a source from what a person has made of it since."""

import re
from pathlib import PurePosixPath

from paddleline.outputs import IMAGES, LEDGER, checksum, parse_ledger
from paddleline.sources.source import Source
from paddleline.vision.images.prelabels import COCO_FILE, DRAWN, OVERLAYS

_TOP = re.compile(rf"(.*?/|)(?:(?:{DRAWN}|{OVERLAYS}|labels)/|classes\.txt$)")


class Prelabelled:
    def __init__(self, source: Source) -> None:
        self._source = source
        tops = {match[1] for match in map(_TOP.match, source.names) if match}
        recorded = [top for top in tops if source.has(top + LEDGER)]
        # Copied without its hidden ledger, such a folder cannot say which files were corrected.
        self.unrecorded = [
            top
            for top in tops - set(recorded)
            if source.has(top + COCO_FILE)
            and any(name.startswith(f"{top}{DRAWN}/") for name in source.names)
        ]
        self._pictures = tuple(
            f"{top}{own}/" for top in (*recorded, *self.unrecorded) for own in (DRAWN, OVERLAYS)
        )
        self._checksums: dict[str, str] = {}
        for top in recorded:
            ledger = parse_ledger(source.read(top + LEDGER, source.size(top + LEDGER)))
            own = (name for name in ledger if not name.startswith(f"{IMAGES}/"))
            self._checksums |= {top + name: ledger[name] for name in own}

    def is_picture(self, name: str) -> bool:
        """Whether it has the labels drawn on it, and so is no sample."""
        return name.startswith(self._pictures)

    def written(self, suffix: str) -> list[str]:
        """The label files of this kind, whether or not they are still there."""
        return [name for name in self._checksums if PurePosixPath(name).suffix == suffix]

    def is_uncorrected(self, name: str) -> bool:
        if name not in self._checksums or not self._source.has(name):
            return False
        return checksum(self._source.read(name, self._source.size(name))) == self._checksums[name]
