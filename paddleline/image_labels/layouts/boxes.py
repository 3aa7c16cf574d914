"""Recognises the files in which labelling tools keep boxes and outlines."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from paddleline.labels.listing import Listing
from paddleline.sources.source import Source

_SAMPLES = 60
_HEAD_BYTES = 100_000
_FORMS = {
    "Pascal VOC": re.compile(rb"<name>([^<]*)</name>(?=[\s\S]{0,500}<bndbox)"),
    "YOLO": re.compile(rb"^(\d+)(?:[ \t]+[01](?:\.\d+)?){4,}\s*$", re.MULTILINE),
    "lines of numbers": re.compile(rb"(?:[ ,\t]+-?\d[\d.]*){4}()"),
    "COCO": re.compile(rb'"(bbox|segmentation)"\s*:\s*[\[{]\s*[\d\["]'),
    "Label Studio": re.compile(rb'"((?:rectangle|polygon|brush|keypoint|ellipse)labels)"'),
    "LabelMe": re.compile(rb'"(shapes)"\s*:\s*\[\s*\{'),
    "CVAT": re.compile(rb"<(box|polygon) label="),
    "JSON": re.compile(
        rb'"(coordinates|regions|box2d|bounding_?[bB]ox\w*|exterior|polygon|bndbox)"\s*:\s*[\[{]'
    ),
}


class Shapes(NamedTuple):
    file: str
    form: str
    classes: frozenset[bytes]


def shapes_in(file: str, data: bytes) -> Shapes | None:
    is_text = file.lower().endswith(".txt")
    for form, pattern in _FORMS.items():
        if (form in ("YOLO", "lines of numbers")) == is_text and pattern.search(data):
            return Shapes(file, form, frozenset(pattern.findall(data[:_HEAD_BYTES])))
    return None


def shapes_beside(sidecars: dict[str, str], source: Source) -> dict[str, Shapes]:
    """Given each image's own annotation file, return the shapes of a sample of the images."""
    sample = sorted(sidecars)[:: max(1, len(sidecars) // _SAMPLES)]
    found = {}
    for image in sorted(sample, key=lambda image: source.position(sidecars[image])):
        with suppress(OSError):
            shapes = shapes_in(sidecars[image], source.read(sidecars[image], _HEAD_BYTES))
            if shapes:
                found[image] = shapes
    return found


def match_classes(shapes: dict[str, Shapes], listing: Listing) -> bool:
    """Whether the boxes' classes map one to one to the images' labels, as ImageNet's do."""
    by_label = defaultdict(set)
    for entry in listing.entries:
        if entry.file in shapes:
            by_label[entry.labels].add(shapes[entry.file].classes)
    box_classes = [classes for found in by_label.values() for classes in found]
    return len(by_label) > 1 and len(set(box_classes)) == len(box_classes) == len(by_label)
