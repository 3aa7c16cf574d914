"""The folder that `predict --out` writes: a data set of images, for a person to correct."""

import os
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path, PurePosixPath

from PIL import Image

from paddleline.console import console
from paddleline.data.names import some
from paddleline.errors import UserError
from paddleline.outputs import IMAGES, LEDGER, OutputFolder, parse_ledger
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.files import IMAGE_SUFFIXES

DRAWN = "drawn"  # with their boxes on them
OVERLAYS = "overlays"  # and with their masks
COCO_FILE = "predictions.json"


class PrelabelFolder:
    """Its subfolders mirror those of the images.

    `label` and `picture` are patterns, such as `labels/{}.txt`, for an image's own files.
    """

    def __init__(self, folder: Path, files: list[Path], label: str, picture: str) -> None:
        self.out = OutputFolder(folder)
        self._label = label
        self._picture = picture
        self._corrected: list[str] = []
        self._root = Path(os.path.commonpath([file.parent.resolve() for file in files]))
        if self._root.is_relative_to((folder / IMAGES).resolve()):
            self._root = (folder / IMAGES).resolve()
        by_stem: dict[str, Path] = {}
        for file in files:
            twin = by_stem.setdefault(self.stem(file), file)
            if self.name(twin) != self.name(file):
                raise UserError(f"{twin} and {file} would share one label file. Rename one.")
        self._had_labels = any(self._has_own_label(stem) for stem in by_stem)

    def name(self, file: Path) -> str:
        return _located(file).relative_to(self._root).as_posix()

    def stem(self, file: Path) -> str:
        return str(PurePosixPath(self.name(file)).with_suffix(""))

    def label_of(self, file: Path) -> str:
        return self._label.format(self.stem(file))

    def require_room(self, files: list[Path], shared_labels: Sequence[str] = ()) -> None:
        """One image must never get the labels that a person gave another of its name.

        `shared_labels` are the files that hold the labels of all images.
        """
        are_corrected = any(
            self.out.has_written(n) and not self.out.is_free(n) for n in shared_labels
        )
        for file in filter(Path.is_file, files):
            for other in self._namesakes(file):
                is_replaced = other == f"{IMAGES}/{self.name(file)}" and self.out.is_free(other)
                if not is_replaced or are_corrected or not self.out.is_free(self.label_of(file)):
                    raise UserError(
                        f"{self.out.path / other} is another image than {file}, and they would "
                        "share one label file. Name another --out."
                    )

    def write_classes(self, name: str, classes: Iterable[str]) -> None:
        """Labels that are there already count by this list, so it may only have grown."""
        lines = [" ".join(own.split()) for own in classes]
        file = self.out.path / name
        if not file.is_file():
            self.out.write(name, "".join(f"{line}\n" for line in lines).encode())
        elif file.read_text("utf-8-sig", "replace").splitlines()[: len(lines)] != lines:
            raise UserError(f"{file} lists other classes than this model's. Name another --out.")

    def add(self, file: Path, label: bytes, picture: Pixels) -> None:
        stem = self.stem(file)
        if file.is_file() and not _located(file).is_relative_to(self.out.path.resolve()):
            copy = f"{IMAGES}/{self.name(file)}"
            if self.out.is_free(copy):
                self.out.write(copy, file.read_bytes())
        # Labelling tools delete the file of an image whose last object is removed.
        was_deleted = self.out.has_written(self.label_of(file)) and not self._has_own_label(stem)
        if self.out.is_free(self.label_of(file)) and not (was_deleted and self._had_labels):
            self.out.write(self.label_of(file), label)
        else:
            self._corrected.append(self.label_of(file))
        jpeg = BytesIO()
        Image.fromarray(picture).save(jpeg, "JPEG", quality=90)
        self.out.write_beside(self._picture.format(stem), jpeg.getvalue())

    def conclude(self, contents: str) -> None:
        console.print(f"In {self.out.path}: {contents}.")
        if self._corrected:
            console.print(f"Your corrections are kept: {some(self._corrected, 3)}.")

    def _has_own_label(self, stem: str) -> bool:
        return (self.out.path / self._label.format(stem)).exists()

    def _namesakes(self, file: Path) -> list[str]:
        """The folder's other images with this one's stem."""
        stem = self.stem(file)
        suffixes = [*IMAGE_SUFFIXES, *map(str.upper, IMAGE_SUFFIXES)]
        names = (f"{place}{stem}{end}" for place in ("", f"{IMAGES}/") for end in suffixes)
        present = [name for name in names if os.path.isfile(f"{self.out.path}/{name}")]
        others = (name for name in present if name != self.label_of(file))
        return [name for name in others if (self.out.path / name).read_bytes() != file.read_bytes()]


def without_labels(files: list[Path]) -> list[Path]:
    """Without the masks and the pictures that `predict --out` has written among these files."""
    written = set()
    parents = {file.parent for file in files}
    for folder in parents.union(*(parent.parents for parent in parents)):
        if (folder / LEDGER).is_file() and any(
            (folder / own).is_dir() for own in (DRAWN, OVERLAYS)
        ):
            names = parse_ledger((folder / LEDGER).read_bytes())
            written |= {folder / name for name in names if not name.startswith(f"{IMAGES}/")}
    return [file for file in files if file not in written]


def _located(file: Path) -> Path:
    """A linked file keeps its own name."""
    return file.parent.resolve() / file.name
