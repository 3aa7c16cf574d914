"""Label Studio's JSON and JSON-MIN. Coordinates are percentages of the image's sides."""

from collections.abc import Iterator
from typing import Any

from paddleline.vision.labels.images import Images
from paddleline.vision.labels.objects.annotations import (
    UNNAMED,
    Annotation,
    Box,
    Corners,
    LabelFile,
    Reading,
    class_name,
    corners_of,
    hull,
    number,
    stated_size,
    turned,
)
from paddleline.vision.labels.objects.outlines import Polygons

Record = dict[str, Any]

_NAME_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "labels")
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
            corners = _corners(region, size or (1, 1))
            names = next((region[key] for key in _NAME_KEYS if key in region), [UNNAMED])
            if corners and names:
                shares = [(number(x) / 100, number(y) / 100) for x, y in region.get("points", ())]
                outline = Polygons([shares]) if shares else None
                annotation.boxes += [Box(class_name(n), corners, outline=outline) for n in names]
            else:
                cause = (
                    f"a region in {annotation.image} has no label or no outline, and is left out"
                )
                reading.remark(file.name, "not_a_box", cause)
        yield annotation


def _regions(task: Record) -> list[Record] | None:
    """None for a task that nobody has finished. Predictions are not labels."""
    answers = task.get("annotations") or task.get("completions") or []
    finished = [answer for answer in answers if not answer.get("was_cancelled")]
    if not finished:
        return None
    final = max(reversed(finished), key=lambda answer: bool(answer.get("ground_truth")))
    regions: dict[object, Record] = {}
    for place, result in enumerate(final["result"]):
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


def _corners(region: Record, size: tuple[float, float]) -> Corners | None:
    """In shares. A turn is by an angle in the picture, so it is made in pixels."""
    if "points" in region:
        return hull((number(x) / 100, number(y) / 100) for x, y in region["points"])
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
