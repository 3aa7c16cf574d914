"""The splits that lists beside the labels give: VOC's ImageSets, darknet's lists and data.yaml."""

from collections.abc import Iterator
from contextlib import suppress

from paddleline.image_labels.images import folded
from paddleline.image_labels.objects.annotations import Reading
from paddleline.image_labels.objects.formats.darknet import settings_files
from paddleline.image_labels.pairing import Ambiguous, Pairing
from paddleline.labels.files import LabelFile
from paddleline.sources.filenames import Split, split_of_list, stem_of

_CHALLENGES = {"main", "segmentation", "layout", "action"}  # each has its lists in VOC's ImageSets


def listed_splits(
    reading: Reading, pairing: Pairing, label_files: set[str], challenge: str = "main"
) -> dict[str, Split]:
    """By image. One that stands in two lists, as where `val` is set to `train`, goes to train."""
    source = reading.images.source
    claims: dict[str, set[Split]] = {}
    lists: dict[str, Split | None] = {
        name: split_of_list(name)
        for name in source.names
        if name.lower().endswith(".txt")
        and name not in label_files
        and not (_CHALLENGES - {challenge}).intersection(name.lower().split("/")[1:-1])
    }
    for split, place in _places_in_settings(reading):
        if place.lower().endswith(".txt"):
            lists |= {name: split for name in lists if f"/{name}".endswith(f"/{place}")}
        else:
            for file in _images_under(place, reading):
                claims.setdefault(file, set()).add(split)

    in_trainval: dict[str, Split] = {}
    for name, own in lists.items():
        files = list(_images_in(name, own, reading, pairing)) if own else []
        if own and stem_of(name).lower() == "trainval":
            in_trainval |= dict.fromkeys(files, own)
        elif own:
            for file in files:
                claims.setdefault(file, set()).add(own)
    order: tuple[Split, ...] = ("train", "val", "test")
    return in_trainval | {file: min(own, key=order.index) for file, own in claims.items()}


def _places_in_settings(reading: Reading) -> Iterator[tuple[Split, str]]:
    """Paths in data.yaml often start on another machine, or one folder too high."""
    for settings in settings_files(reading).values():
        for key, value in settings.items():
            split = reading.params.split_named(str(key))
            for path in value if isinstance(value, list) else [value]:
                if split and isinstance(path, str):
                    parts = path.replace("\\", "/").split("/")
                    parts = [part for part in parts if part not in ("", ".", "..")]
                    yield split, "/".join(parts[-1:] if path.endswith(".txt") else parts)


def _images_under(place: str, reading: Reading) -> list[str]:
    """By the whole path or, failing that, by its last two folders."""
    parts = folded(place).split("/")
    for ending in (parts, parts[-2:]):
        pattern = f"/{'/'.join(ending)}/"
        files = [file for file in reading.images.files if pattern in f"/{folded(file)}"]
        if files:
            return files
    return []


def _images_in(name: str, split: Split, reading: Reading, pairing: Pairing) -> Iterator[str]:
    """A line may go on after the image, as PaddleDetection's do with the label file."""
    for _, line in list(LabelFile(reading.images.source, name, reading.params.encoding).listed()):
        with suppress(Ambiguous):
            for written in (line.split()[0], line.strip()):
                file = pairing.image(written, name, split)
                if file:
                    yield file
                    break
