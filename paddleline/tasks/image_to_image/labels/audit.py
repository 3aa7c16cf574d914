"""What a data set of pairs, domains or attributes holds, and what is wrong with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np

from paddleline.errors import BadInput
from paddleline.generative.audit import GeneratorAudit, fitted
from paddleline.generative.listing import channels_of
from paddleline.generative.pictures import halves, is_grey, resized, with_channels
from paddleline.image_labels.inspection import inspect_images, open_each
from paddleline.labels.inspected import Inspected
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.labels.problems import count_labels
from paddleline.sources.manifest import Manifest
from paddleline.tasks.image_to_image import ATTRIBUTES, DOMAINS, PAIRED, TASK
from paddleline.tasks.image_to_image.data.split import Target
from paddleline.tasks.image_to_image.labels.reading import Pairs
from paddleline.tasks.image_to_image.labels.resemblance import thumbnail
from paddleline.vision.images.decode import Pixels, decode

PATCH = 96  # pixels of the input, in its middle, in which a shift is looked for
LEAST_SHIFT = 1.5
CLEAR_PEAK = 0.3  # of the phase correlation
BETTER_FIT = 0.9  # of the error, once a shift is undone. On smooth images, noise makes false peaks.
UNRELATED = 0.3  # the correlation of two thumbnails


class Look(NamedTuple):
    shape: tuple[int, ...]
    is_grey: bool
    thumbnail: np.ndarray
    patch: np.ndarray


@dataclass
class TranslationAudit(GeneratorAudit):
    task: ClassVar[str] = TASK
    multi_label_task: ClassVar[str] = TASK

    digests: dict[str, bytes] = field(default_factory=dict)  # of the targets' files
    channels: tuple[int, int] = (3, 3)  # of the inputs and of the targets

    def why_untrainable(self) -> str | None:
        trained = count_labels(self.usable, "train")
        if kind_of(self.listing) == DOMAINS and len(trained) < 2:
            return "There is only one domain to train on, and no pairs. See docs/images.md."
        return super().why_untrainable()

    def target(self, sample: Inspected, ids: dict[str, int]) -> Target:
        if isinstance(self.listing, Pairs):
            file, half = self.listing.partners[sample.entry.file]
            return Target(half=half) if half else Target(file=file, digest=self.digests[file].hex())
        has = [ids[name] for name in sample.entry.labels]
        choices = [id_ for id_ in ids.values() if self.listing.multi_label or id_ not in has] or has
        return Target(has=has, to=choices[int.from_bytes(sample.digest) % len(choices)])

    def found(self) -> dict[str, Any]:
        return super().found() | {
            "scale": getattr(self.listing, "scale", 1),
            "channels": self.channels[0],
            "output_channels": self.channels[1],
            "conditions": len(self.classes),
        }

    def manifest(self) -> Manifest:
        return replace(super().manifest(), task=kind_of(self.listing))

    def drawn(self, image: Inspected) -> Pixels:
        """The input, and on its right any target."""
        pixels = self.picture_of(self.source.read(image.entry.file))
        if not isinstance(self.listing, Pairs):
            return fitted(pixels)
        file, half = self.listing.partners[image.entry.file]
        pair = halves(pixels, half) if half else (pixels, self.picture_of(self.source.read(file)))
        source = fitted(pair[0])
        return np.hstack([source, resized(pair[1], source.shape[:2])])


def kind_of(listing: Listing) -> str:
    if isinstance(listing, Pairs):
        return PAIRED
    return ATTRIBUTES if listing.multi_label else DOMAINS


def audit_unpaired(listing: Listing, memo_dir: Path | None) -> TranslationAudit:
    usable = inspect_images(listing, memo_dir)
    channels = channels_of(listing.source, [own.entry.file for own in usable])
    return TranslationAudit(listing, usable, channels=(channels, channels))


def audit_pairs(listing: Pairs, memo_dir: Path | None) -> TranslationAudit:
    images = inspect_images(listing, memo_dir)
    partners = [listing.partners[image.entry.file] for image in images]
    halved = {own.half for own in partners} - {None}
    inputs, _ = _looks([own.entry.file for own in images], listing, 1, bool(halved))
    files = [] if halved else [own.file for own in partners]
    targets, digests = _looks(files, listing, listing.scale, False)

    audit = TranslationAudit(listing, digests=digests)
    are_grey = np.ones(2, bool)
    for image, (file, half) in zip(images, partners, strict=True):
        pair = inputs.get(image.entry.file, []) + targets.get(file, [])
        if len(pair) < 2:  # and `_looks` has said why
            continue
        source, target = pair[::-1] if half == "right" else pair
        if _fit(source, target, image.entry.file, listing):
            are_grey &= source.is_grey, target.is_grey
            # Several inputs may have one target, which must not be on both sides of a split.
            image.entry.group = None if half else digests[file].hex()[:12]
            audit.usable.append(image)
    audit.channels = 1 if are_grey[0] else 3, 1 if are_grey[1] else 3
    return audit


def _looks(
    files: list[str], listing: Pairs, scale: int, is_halved: bool
) -> tuple[dict[str, list[Look]], dict[str, bytes]]:
    """By file, its one image or its two, and its digest."""
    entries = [Entry(file, ()) for file in dict.fromkeys(files)]
    own = Listing(listing.layout, listing.source, entries, unusable=listing.unusable)
    usable, found = open_each(own, partial(_look, scale, is_halved))
    digests = {entry.file: digest for entry, digest in usable}
    return {file: found[digest] for file, digest in digests.items()}, digests


def _look(scale: int, is_halved: bool, data: bytes) -> list[Look] | str:
    try:
        whole = decode(data)
    except BadInput as error:
        return str(error)
    if min(whole.shape[0], whole.shape[1] // (1 + is_halved)) < scale:
        return "the image is too small to be one of a pair"
    looks = []
    for pixels in halves(whole, "left") if is_halved else [whole]:
        sides = np.array(pixels.shape[:2]) // scale
        top, left = scale * ((sides - PATCH).clip(0) // 2)
        height, width = sides.clip(max=PATCH).tolist()
        middle = pixels[top : top + scale * height, left : left + scale * width]
        patch = with_channels(resized(middle, (height, width)), 1)
        looks.append(Look(pixels.shape[:2], is_grey(pixels), thumbnail(pixels), patch))
    return looks


def _fit(source: Look, target: Look, file: str, listing: Pairs) -> bool:
    """Whether the pair can be used. One that is misaligned is only named."""
    if (np.abs(target.shape - listing.scale * np.array(source.shape)) >= listing.scale).any():
        sizes = "it is {1}x{0}, but its target is {3}x{2}".format(*source.shape, *target.shape)
        cause = f"{sizes}, where the scale is {listing.scale}. It is left out"
        listing.unusable.append(Problem.of_file(file, "size_mismatch", cause))
        return False
    fault = _misalignment(source, target) if listing.are_alike else None
    if fault:
        listing.remarks.append(Problem.of_file(file, "misaligned", fault))
    return True


def _misalignment(source: Look, target: Look) -> str | None:
    if source.patch.shape == target.patch.shape and min(source.patch.shape[:2]) >= PATCH // 4:
        window = cv2.createHanningWindow(source.patch.shape[1::-1], cv2.CV_32F)
        patches = [own.patch.astype(np.float32) for own in (source, target)]
        shift, peak = cv2.phaseCorrelate(*(own.copy() for own in patches), window)
        is_clear = peak > CLEAR_PEAK and math.hypot(*shift) >= LEAST_SHIFT
        if is_clear and _error(patches, shift) < BETTER_FIT * _error(patches, (0, 0)):
            return f"its target is shifted by {math.hypot(*shift):.0f} pixels"
    if target.thumbnail.any() and source.thumbnail @ target.thumbnail < UNRELATED:
        return "its target seems to show another picture"
    return None


def _error(patches: list[np.ndarray], shift: Sequence[float]) -> float:
    """The variance of their difference, away from the rim, with the first one moved."""
    moved = np.roll(patches[0], [round(own) for own in shift], (1, 0))
    rim = min(moved.shape[:2]) // 6
    return float((moved - patches[1])[rim:-rim, rim:-rim].var())
