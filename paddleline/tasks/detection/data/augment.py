"""Random views of labelled images. The boxes move with the pixels."""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from paddleline.tasks.detection.data.objects import Objects
from paddleline.tasks.detection.data.params import AugmentParams, Preprocessing
from paddleline.vision.images.boxes import Kind, areas, centres, clipped, moved, sides
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.resize import placement
from paddleline.vision.images.transforms import color_jitter

MIN_VISIBLE = 0.35  # of an object's area. With less left, finding it is neither asked nor wrong.
MIN_SIDE = 2  # pixels; likewise
ON_AN_OBJECT = 0.7  # the chance that a crop is made to hold one

Region = tuple[int, int, int, int]  # of the view, as a box


class Scene(NamedTuple):
    image: Pixels
    objects: Objects
    numbers: np.ndarray  # of the objects, within their split
    frames: np.ndarray  # their whole boxes, before any cut. A flip swaps a frame's two sides.


def training_view(
    scene: Scene,
    another: Callable[[], Scene],
    rarity: np.ndarray,
    rules: Preprocessing,
    params: AugmentParams,
    random: Random,
) -> Scene:
    """`another` draws a mosaic's further images. Crops favour classes by their `rarity`."""
    height, width = rules.shape
    regions = [(0, 0, width, height)]
    if random.random() < params.mosaic:
        x, y = (round(side * random.uniform(0.25, 0.75)) for side in (width, height))
        regions = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)]
        regions.sort(key=lambda region: -areas(np.array(region)))  # the largest is `scene`'s
    image = np.empty((height, width, 3), np.uint8)
    parts = []
    for place, region in enumerate(regions):
        source = another() if place else scene
        parts.append(_paste(source, image, region, rarity, rules, params, random))
    _, objects, numbers, frames = zip(*parts, strict=True)
    view = Scene(
        color_jitter(image, params.jitter, random),
        Objects(*map(np.concatenate, zip(*objects, strict=True))),
        np.concatenate(numbers),
        np.concatenate(frames),
    )
    for axis, chance in enumerate((params.flip, params.vertical_flip)):
        if random.random() < chance:
            view = _flipped(view, axis)
    return view


def _paste(
    scene: Scene,
    view: Pixels,
    region: Region,
    rarity: np.ndarray,
    rules: Preprocessing,
    params: AugmentParams,
    random: Random,
) -> Scene:
    """Fill a region of the view with a part of the scene, and return what that shows."""
    left, top, right, bottom = region
    room = np.array([right - left, bottom - top])
    scale = placement(scene.image.shape[:2], rules).scale * _jitter(params, random)
    spare = room - scale * scene.image.shape[1::-1]  # negative where the scene is the larger
    chances = np.array([random.random(), random.random()])
    offset = spare * chances
    plain = scene.objects.where(scene.objects.is_plain)
    if len(plain.boxes) and random.random() < ON_AN_OBJECT:
        (box,) = random.choices(moved(plain.boxes, scale), rarity[plain.classes].tolist())
        wanted = room / 2 + (chances - 0.5) * (room - sides(box)).clip(0) - centres(box)
        offset = wanted.clip(spare.clip(max=0), spare.clip(min=0))

    # OpenCV counts from the first pixel's centre.
    matrix = np.column_stack([np.diag(scale), offset + (scale - 1) / 2])
    view[top:bottom, left:right] = cv2.warpAffine(
        scene.image, matrix, room.tolist(), borderValue=rules.mean_colour
    )
    whole = moved(scene.objects.boxes, scale, offset)
    boxes = clipped(whole, *room)
    is_faint = (areas(boxes) < MIN_VISIBLE * areas(whole)) | (sides(boxes).min(1) < MIN_SIDE)
    kinds = np.where(is_faint, Kind.DIFFICULT, scene.objects.kinds)
    corner = np.tile([left, top], 2)
    is_shown = areas(boxes) > 0
    shown = Objects(boxes + corner, scene.objects.classes, kinds).where(is_shown)
    return Scene(view, shown, scene.numbers[is_shown], (whole + corner)[is_shown])


def _jitter(params: AugmentParams, random: Random) -> np.ndarray:
    zoom = random.uniform(*map(math.log, params.scale))
    stretch = random.uniform(-1, 1) * math.log1p(params.stretch) / 2
    return np.exp([zoom + stretch, zoom - stretch])


def _flipped(scene: Scene, axis: int) -> Scene:
    """`axis` is 0 for x, and 1 for y."""
    side, ends = scene.image.shape[1 - axis], [axis, axis + 2]
    boxes, frames = scene.objects.boxes.copy(), scene.frames.copy()
    boxes[:, ends[::-1]] = side - boxes[:, ends]
    frames[:, ends] = side - frames[:, ends]
    image = cv2.flip(scene.image, 1 - axis)
    return Scene(image, scene.objects._replace(boxes=boxes), scene.numbers, frames)
