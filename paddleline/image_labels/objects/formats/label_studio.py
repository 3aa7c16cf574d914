"""Label Studio's JSON and JSON-MIN. Coordinates are percentages of the image's sides."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.image_labels.images import Images
from paddleline.image_labels.objects.annotations import (
    UNNAMED,
    Annotation,
    Box,
    Corners,
    Reading,
    class_name,
    corners_of,
    hull,
    number,
    stated_size,
    turned,
)
from paddleline.image_labels.objects.outlines import Outline, Polygons, Runs
from paddleline.labels.files import LabelFile
from paddleline.labels.tables.exports import studio_answers
from paddleline.vision.images.decode import MAX_PIXELS
from paddleline.vision.images.patches import Patch, to_rle

Record = dict[str, Any]

_NAME_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "labels")
_GEOMETRY_KEYS = {"x", "points", "rle"}


def read(file: LabelFile, reading: Reading) -> Iterator[Annotation]:
    document = file.json()
    for task in document if isinstance(document, list) else [document]:
        regions = _regions(task) if "data" in task else _minimal_regions(task)
        if regions is None:
            continue
        annotation = Annotation(_image_in(task.get("data", task), reading.images), file.name)
        annotation.in_shares = True
        for region in regions:
            size = stated_size(region.get("original_width"), region.get("original_height"))
            annotation.size = size or annotation.size
            corners, outline = (
                _brushed(region) if "rle" in region else _drawn(region, size or (1, 1))
            )
            names = next((region[key] for key in _NAME_KEYS if key in region), [UNNAMED])
            if corners and names:
                annotation.boxes += [Box(class_name(n), corners, outline=outline) for n in names]
            else:
                cause = (
                    f"a region in {annotation.image} has no label or no outline, and is left out"
                )
                reading.remark(file.name, "not_a_box", cause)
        yield annotation


def _regions(task: Record) -> list[Record] | None:
    """None for a task that nobody has finished. Predictions are not labels."""
    answers = studio_answers(task)
    if not answers:
        return None
    regions: dict[object, Record] = {}
    for place, result in enumerate(answers[-1]):
        value = result.get("value", {})
        if _GEOMETRY_KEYS & value.keys():  # a shape and its label may be two results of one id
            key = (result.get("id", place), *(str(value.get(key)) for key in ("x", "y", "points")))
            regions.setdefault(key, {}).update(result | value)
    return list(regions.values())


def _minimal_regions(task: Record) -> list[Record] | None:
    lists = [value for value in task.values() if isinstance(value, list)]
    found = [own for each in lists for own in each if isinstance(own, dict)]
    regions = [own for own in found if _GEOMETRY_KEYS & own.keys()]
    return regions if regions or task.get("annotation_id") else None


def _image_in(data: Record, images: Images) -> str:
    texts = [value for value in (data.get("image"), *data.values()) if isinstance(value, str)]
    return next(filter(images.is_named_by, texts), texts[0])


def _brushed(region: Record) -> tuple[Corners | None, Outline | None]:
    """A brush's strokes are an RGBA picture, as runs of values in a stream of bits."""
    height, width = int(region["original_height"]), int(region["original_width"])
    bits = io.StringIO("".join(f"{int(byte):08b}" for byte in region["rle"]))

    def take(count: int) -> int:
        return int(bits.read(count), 2)

    size, value_bits = take(32), take(5) + 1
    if size != 4 * height * width or size > 4 * MAX_PIXELS:
        raise ValueError("a brush's mask does not fit its image")
    length_bits = [take(4) + 1 for _ in range(4)]
    is_opaque = bytearray()
    while len(is_opaque) < size:
        repeats, length = take(1), take(length_bits[take(2)]) + 1
        values = [take(value_bits) > 127 for _ in range(1 if repeats else length)]
        is_opaque += bytes(values) * (length if repeats else 1)
    mask = np.frombuffer(is_opaque[3:size:4], bool).reshape(height, width)
    if not mask.any():
        return None, None
    patch = Patch.around(mask)
    corners = corners_of(np.divide(patch.box, (width, height) * 2).tolist())
    return corners, Runs(to_rle(patch, mask.shape)["counts"], mask.shape, by_column=True)


def _drawn(region: Record, size: tuple[float, float]) -> tuple[Corners | None, Outline | None]:
    shares = [(number(x) / 100, number(y) / 100) for x, y in region.get("points", ())]
    return (hull(shares), Polygons([shares])) if shares else (_corners(region, size), None)


def _corners(region: Record, size: tuple[float, float]) -> Corners | None:
    """In shares. A turn is by an angle in the picture, so it is made in pixels."""
    if "radiusX" in region:
        extents = 2 * number(region["radiusX"]), 2 * number(region["radiusY"])
        percent = corners_of([region["x"], region["y"], *extents], "cxcywh")
    elif "height" in region:
        percent = corners_of([region[key] for key in ("x", "y", "width", "height")], "xywh")
    else:
        return None
    pixels = corners_of([value * side / 100 for value, side in zip(percent, size * 2, strict=True)])
    pivot = number(region["x"]) * size[0] / 100, number(region["y"]) * size[1] / 100
    upright = turned(pixels, number(region.get("rotation") or 0), pivot)
    return corners_of([value / side for value, side in zip(upright, size * 2, strict=True)])
