"""Random changes to one training image. Each takes uint8 RGB and its own random source."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from paddleline.vision.images.augment_params import AugmentParams, EraseParams, JitterParams
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.params import Preprocessing, Shape
from paddleline.vision.images.policies import apply_policy
from paddleline.vision.images.resize import evaluation_view

Bounds = tuple[float, float]
Box = tuple[int, int, int, int]  # top, left, height, width

_ATTEMPTS = 10
_LUMA = np.array([0.299, 0.587, 0.114])
_BORDERS = {"pad": cv2.BORDER_CONSTANT, "mirror": cv2.BORDER_REFLECT_101}


class Window(NamedTuple):
    """The part of an image that a view shows, in shares of its sides. A flip swaps two edges."""

    top: float = 0
    left: float = 0
    bottom: float = 1
    right: float = 1


def training_view(
    image: Pixels, rules: Preprocessing, params: AugmentParams, random: Random
) -> Pixels:
    return view_and_window(image, rules, params, random)[0]


def view_and_window(
    image: Pixels, rules: Preprocessing, params: AugmentParams, random: Random
) -> tuple[Pixels, Window | None]:
    """The window lies in `whole_view`. There is one only if the params keep places."""
    window = None
    if params.crop == "random_resized":
        image = _with_bars(image, rules)
        box = _crop_box(image.shape, rules.shape, params.area, params.ratio, random)
        top, left, height, width = np.divide(box, image.shape[:2] * 2).tolist()
        window = Window(top, left, top + height, left + width)
        image = _resized_crop(image, box, rules.shape)
    else:
        image = evaluation_view(image, rules)
        if params.crop in _BORDERS:
            image = pad_and_crop(image, params.padding, random, params.crop)
    if random.random() < params.flip:
        image = cv2.flip(image, 1)
        window = window and window._replace(left=window.right, right=window.left)
    if params.policy:
        image = apply_policy(image, params.policy, rules.mean_colour, random)
    image = color_jitter(image, params.jitter, random)
    if random.random() < params.erase.chance:
        image = erase(image, params.erase, rules, random)
    return image, window if params.keeps_places else None


def whole_view(image: Pixels, rules: Preprocessing) -> Pixels:
    """All that a random resized crop could show, stretched to the input's shape."""
    view: Pixels = cv2.resize(
        _with_bars(image, rules), rules.shape[::-1], interpolation=cv2.INTER_AREA
    )
    return view


def _with_bars(image: Pixels, rules: Preprocessing) -> Pixels:
    """Training must see the bars that prediction will."""
    return evaluation_view(image, rules) if rules.fit == "letterbox" else image


def random_box(shape: tuple[int, ...], area: Bounds, ratio: Bounds, random: Random) -> Box | None:
    """A box with a uniform share of the area and a log-uniform width / height, if one fits."""
    for _ in range(_ATTEMPTS):
        pixels = shape[0] * shape[1] * random.uniform(*area)
        aspect = math.exp(random.uniform(math.log(ratio[0]), math.log(ratio[1])))
        height = round(math.sqrt(pixels / aspect))
        width = round(math.sqrt(pixels * aspect))
        if 0 < height <= shape[0] and 0 < width <= shape[1]:
            return (
                random.randint(0, shape[0] - height),
                random.randint(0, shape[1] - width),
                height,
                width,
            )
    return None


def random_resized_crop(
    image: Pixels, size: int | tuple[int, int], area: Bounds, ratio: Bounds, random: Random
) -> Pixels:
    """`ratio` bounds the distortion, so it counts from the result's own width / height."""
    shape = (size, size) if isinstance(size, int) else size
    return _resized_crop(image, _crop_box(image.shape, shape, area, ratio, random), shape)


def _crop_box(
    source: tuple[int, ...], shape: Shape, area: Bounds, ratio: Bounds, random: Random
) -> Box:
    aspect = shape[1] / shape[0]
    ratio = (ratio[0] * aspect, ratio[1] * aspect)
    box = random_box(source, area, ratio, random)
    if box:
        return box
    rows, columns = source[:2]  # the largest central box of an allowed shape
    height = max(1, min(rows, round(columns / ratio[0])))
    width = max(1, min(columns, round(rows * ratio[1])))
    return (rows - height) // 2, (columns - width) // 2, height, width


def _resized_crop(image: Pixels, box: Box, shape: Shape) -> Pixels:
    top, left, height, width = box
    # The cache is already near `shape`, so there is nothing to antialias.
    resized: Pixels = cv2.resize(image[top : top + height, left : left + width], shape[::-1])
    return resized


def pad_and_crop(image: Pixels, padding: int, random: Random, border: str = "pad") -> Pixels:
    padded: Pixels = cv2.copyMakeBorder(image, *[padding] * 4, _BORDERS[border], value=0)
    top, left = random.randint(0, 2 * padding), random.randint(0, 2 * padding)
    return padded[top : top + image.shape[0], left : left + image.shape[1]]


def color_jitter(image: Pixels, params: JitterParams, random: Random) -> Pixels:
    strengths = {
        _brightened: params.brightness,
        _contrasted: params.contrast,
        _saturated: params.saturation,
        shift_hue: params.hue,
    }
    steps = [(change, strength) for change, strength in strengths.items() if strength]
    random.shuffle(steps)
    for change, strength in steps:
        if change is shift_hue:
            image = shift_hue(image, random.uniform(-strength, strength))
        else:
            image = change(image, random.uniform(max(0, 1 - strength), 1 + strength))
    return image


def _brightened(image: Pixels, factor: float) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(image, alpha=factor))


def _contrasted(image: Pixels, factor: float) -> Pixels:
    grey = _LUMA @ cv2.mean(image)[:3]
    return np.asarray(cv2.addWeighted(image, factor, image, 0, (1 - factor) * grey))


def _saturated(image: Pixels, factor: float) -> Pixels:
    return np.asarray(cv2.transform(image, factor * np.eye(3) + (1 - factor) * _LUMA))


def shift_hue(image: Pixels, turns: float) -> Pixels:
    hsv = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + 360 * turns) % 360
    shifted: Pixels = cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))
    return shifted


def erase(image: Pixels, params: EraseParams, rules: Preprocessing, random: Random) -> Pixels:
    """Random erasing (Zhong et al., 2017), with the mean colour or with noise around it."""
    box = random_box(image.shape, params.area, params.ratio, random)
    if not box:
        return image
    top, left, height, width = box
    patch = np.array(rules.mean)
    if params.fill == "noise":
        noise = np.random.default_rng(random.getrandbits(64))
        patch = noise.normal(rules.mean, rules.std, (height, width, 3))
    image = image.copy()
    image[top : top + height, left : left + width] = np.clip(patch * 255, 0, 255).round()
    return image
