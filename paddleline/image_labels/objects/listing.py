"""From label files to a list of images with their boxes and splits, before any is opened."""

from dataclasses import dataclass, field
from typing import ClassVar

from paddleline.data.names import class_finder, some
from paddleline.image_labels.images import folded
from paddleline.image_labels.objects.annotations import Annotation
from paddleline.image_labels.objects.files import Export, read_export
from paddleline.image_labels.objects.given_splits import listed_splits
from paddleline.image_labels.pairing import Ambiguous, Pairing
from paddleline.image_labels.params import BoxParams
from paddleline.labels.listing import Entry, Listing, Problem, Unclear
from paddleline.labels.params import setting
from paddleline.sources.filenames import Split, stem_of
from paddleline.vision.images.files import has_image_suffix

MOST_BACKGROUND = 0.5  # of a folder. Where more have no labels, the labelling is unfinished.


@dataclass
class BoxListing(Listing):
    """An entry's labels are the classes that its image has."""

    by_file: ClassVar[tuple[str, ...]] = ("annotations",)

    annotations: dict[str, Annotation] = field(default_factory=dict)  # by image

    def take_in(self, batch: Listing, prefix: str) -> None:
        super().take_in(batch, prefix)
        _respell(self.annotations, self.classes())


def list_boxes(params: BoxParams) -> BoxListing:
    export = read_export(params)
    reading = export.reading
    files = {own.listed_in for own in export.annotations} | export.faults.keys()
    others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
    fact = f"Labels: boxes in {export.format.title}, from {min(files)}{others}"
    listing = BoxListing(export.layout, reading.images.source, facts=[fact, *reading.facts])
    listing.remarks = [*reading.remarks, *listing.source_problems()]
    pairing = Pairing(reading.images, params)
    pairs = _Pairs(export, pairing, listing)
    pairs.add_unlisted(params.unlisted)

    listed = listed_splits(reading, pairing, files)
    for file, annotation in sorted(pairs.annotations.items()):
        split = annotation.split or listed.get(file) or pairing.split_in_path(file)
        names = tuple(dict.fromkeys(box.name for box in annotation.boxes))
        own = split or pairs.split_of_labels(annotation)
        listing.entries.append(Entry(file, names, own, annotation.group))
    _settle_classes(listing, pairs.annotations, params.classes, reading.declared)
    listing.annotations = pairs.annotations
    return listing


@dataclass
class _Pairs:
    export: Export
    pairing: Pairing
    listing: Listing

    def __post_init__(self) -> None:
        self.annotations: dict[str, Annotation] = {}
        self._spoiled = set()
        missing = []
        for annotation in self.export.annotations:
            file = self._image_of(annotation)
            if file:
                self._add(file, annotation)
            else:
                missing.append(self._missing(annotation))
        for name, fault in self.export.faults.items():
            self._spoiled.add(self._image_of(Annotation("", name)))
            self.listing.unusable.append(fault)
        if missing and not self.annotations:
            raise Unclear(
                f"No label has its image in {self.export.reading.images.source.path}. "
                f"{missing[0].message}. --root, or prepare.source, names the images' folder."
            )
        # People delete an image and leave its file. A list that names a lost one is a worse sign.
        is_harmless = self.export.format.per_image and len(missing) < len(self.annotations)
        (self.listing.remarks if is_harmless else self.listing.unusable).extend(missing)

    def split_of_labels(self, annotation: Annotation) -> Split | None:
        return self.export.split_of_labels(annotation.listed_in, self.pairing)

    def add_unlisted(self, meaning: str) -> None:
        """Many tools write nothing for an image that has no objects."""
        background = []
        unlabelled = []
        for files in self.export.reading.images.by_folder.values():
            rest = [f for f in files if f not in self.annotations and f not in self._spoiled]
            rest = list(filter(has_image_suffix, rest))
            is_few = len(rest) <= MOST_BACKGROUND * len(files)
            is_likely = is_few and not self.export.format.lists_background
            if meaning == "background" or (meaning == "auto" and is_likely):
                background += rest
            else:
                unlabelled += rest
        self.annotations |= {file: Annotation(file, "") for file in background}
        if background:
            self.listing.facts.append(
                f"Background: {len(background):,} images have no labels, such as {background[0]}. "
                f"If they are not done yet, set {setting('unlisted', 'unlabelled')}"
            )
        cause = f"has no labels, and is left out. See {setting('unlisted', 'background')}"
        self.listing.remarks += [Problem.of_file(file, "unlabelled", cause) for file in unlabelled]

    def _image_of(self, annotation: Annotation) -> str | None:
        name = annotation.listed_in
        try:
            if self.export.format.per_image:
                return self.pairing.own_image(name, annotation.image)
            split = annotation.split or self.split_of_labels(annotation)
            return self.pairing.image(annotation.image, name, split)
        except Ambiguous as error:
            raise Unclear(
                f"{name}: {annotation.image or 'its image'} could be any of {some([*error.args])}. "
                "Give their folders in the label file, or keep each folder's labels beside it."
            ) from None

    def _add(self, file: str, annotation: Annotation) -> None:
        earlier = self.annotations.setdefault(file, annotation)
        if earlier is annotation:
            return
        if sorted(box[:3] for box in earlier.boxes) == sorted(box[:3] for box in annotation.boxes):
            if not self.split_of_labels(earlier):  # a file of all, beside one for each split
                self.annotations[file] = annotation
        elif not self.export.format.per_image:
            raise Unclear(
                f"{file} has different boxes as {earlier.image} in {earlier.listed_in} and as "
                f"{annotation.image} in {annotation.listed_in}. Choose the label files with "
                f"{setting('label_file')}, which takes a pattern such as 'instances_*.json'."
            )
        else:
            own, other = sorted((earlier, annotation), key=lambda one: not _is_named_as(one, file))
            if _is_named_as(other, file):
                raise Unclear(
                    f"{file} has different boxes in {own.listed_in} and in {other.listed_in}. "
                    f"Choose a folder with {setting('label_file')}, as in 'labels/*'."
                )
            self.annotations[file] = own
            self.listing.remarks.append(self._missing(other))

    def _missing(self, annotation: Annotation) -> Problem:
        if self.export.format.per_image:
            return Problem.of_file(annotation.listed_in, "no_image", "no image has this name")
        message = f"{annotation.listed_in}: {annotation.image} is not among the images"
        return Problem("missing", annotation.image, None, message)


def _is_named_as(annotation: Annotation, file: str) -> bool:
    return folded(stem_of(annotation.listed_in)) == folded(stem_of(file))


def _settle_classes(
    listing: Listing, annotations: dict[str, Annotation], wanted: list[str], declared: list[str]
) -> None:
    """In the user's order, or the files', or else the alphabet's. Spellings are merged."""
    listing.merge_spellings()
    used = listing.classes()
    usual = class_finder(used)
    if wanted:
        listing.declare_classes(wanted)
    else:
        listing.declared_classes = list(dict.fromkeys([*filter(None, map(usual, declared)), *used]))
        unused = [name for name in dict.fromkeys(declared) if not usual(name)]
        if unused:
            listing.facts.append(f"Left out, as no box has them: {some(unused)}")
    _respell(annotations, listing.classes())


def _respell(annotations: dict[str, Annotation], classes: list[str]) -> None:
    named = class_finder(classes)
    for annotation in annotations.values():
        annotation.boxes = [
            box._replace(name=named(box.name) or box.name) for box in annotation.boxes
        ]
