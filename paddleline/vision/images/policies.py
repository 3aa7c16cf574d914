"""AutoAugment (Cubuk et al., 2018) and RandAugment (2019), with timm's scale of magnitudes."""

from functools import cache
from random import Random

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from paddleline.vision.images.augment_params import AUTOAUGMENT, RandAugment
from paddleline.vision.images.decode import Pixels

FULL_MAGNITUDE = 10

RANDAUGMENT_OPERATIONS = """autocontrast equalize invert rotate posterize solarize solarize_add
    color contrast brightness sharpness shear_x shear_y translate_x translate_y""".split()

# The paper's ImageNet policy. Each line: operation, chance and magnitude, twice.
_IMAGENET_POLICY = """
    posterize_gently .4 8  rotate .6 9
    solarize .6 5          autocontrast .6 5
    equalize .8 8          equalize .6 3
    posterize_gently .6 7  posterize_gently .6 6
    equalize .4 7          solarize .2 4
    equalize .4 4          rotate .8 8
    solarize .6 3          equalize .6 7
    posterize_gently .8 5  equalize 1 2
    rotate .2 3            solarize .6 8
    equalize .6 8          posterize_gently .4 6
    rotate .8 8            color .4 0
    rotate .4 9            equalize .6 2
    equalize 0 7           equalize .8 8
    invert .6 4            equalize 1 8
    color .6 4             contrast 1 8
    rotate .8 8            color 1 2
    color .8 8             solarize .8 7
    sharpness .4 7         invert .6 8
    shear_x .6 5           equalize 1 9
    color .4 0             equalize .6 3
    equalize .4 7          solarize .2 4
    solarize .6 5          autocontrast .6 5
    invert .6 4            equalize 1 8
    color .6 4             contrast 1 8
    equalize .8 8          equalize .6 3
"""


def _sub_policy(line: str) -> list[tuple[str, float, float]]:
    words = line.split()
    steps = words[:3], words[3:]
    return [(name, float(chance), float(magnitude)) for name, chance, magnitude in steps]


IMAGENET_POLICY = [_sub_policy(line) for line in _IMAGENET_POLICY.strip().splitlines()]

_parse = cache(RandAugment.parse)


def apply_policy(pixels: Pixels, policy: str, fill: tuple[int, ...], random: Random) -> Pixels:
    increasing = False
    if policy == AUTOAUGMENT:
        steps = random.choice(IMAGENET_POLICY)
    else:
        rand = _parse(policy)
        increasing = bool(rand.inc)
        names = random.choices(RANDAUGMENT_OPERATIONS, k=int(rand.n))
        steps = [(name, rand.p, _magnitude(rand, random)) for name in names]
    image = Image.fromarray(pixels)
    for name, chance, magnitude in steps:
        if random.random() < chance:
            image = operate(image, name, magnitude, random.choice((-1, 1)), increasing, fill)
    return np.asarray(image)


def _magnitude(rand: RandAugment, random: Random) -> float:
    drawn = random.uniform(0, rand.m) if rand.mstd > 100 else random.gauss(rand.m, rand.mstd)
    return min(max(drawn, 0), rand.mmax)


def operate(
    image: Image.Image,
    name: str,
    magnitude: float,
    sign: int,
    increasing: bool,
    fill: tuple[int, ...],
) -> Image.Image:
    level = magnitude / FULL_MAGNITUDE
    bilinear = Image.Resampling.BILINEAR

    def affine(*matrix: float) -> Image.Image:
        return image.transform(image.size, Image.Transform.AFFINE, matrix, bilinear, fillcolor=fill)

    match name:
        case "autocontrast" | "equalize" | "invert":
            result: Image.Image = getattr(ImageOps, name)(image)
        case "color" | "contrast" | "brightness" | "sharpness":
            factor = max(0.1, 1 + sign * 0.9 * level) if increasing else 0.1 + 1.8 * level
            result = getattr(ImageEnhance, name.title())(image).enhance(factor)
        case "posterize":
            bits = 4 - int(4 * level) if increasing else int(4 * level)
            result = ImageOps.posterize(image, min(max(bits, 0), 8))
        case "posterize_gently":
            result = ImageOps.posterize(image, 4 + int(4 * level))
        case "solarize":
            threshold = min(256, int(256 * level))
            result = ImageOps.solarize(image, 256 - threshold if increasing else threshold)
        case "solarize_add":
            added = min(128, int(110 * level))
            result = image.point([v + added if v < 128 else v for v in range(256)] * 3)
        case "rotate":
            result = image.rotate(sign * 30 * level, bilinear, fillcolor=fill)
        case "shear_x":
            result = affine(1, sign * 0.3 * level, 0, 0, 1, 0)
        case "shear_y":
            result = affine(1, 0, 0, sign * 0.3 * level, 1, 0)
        case "translate_x":
            result = affine(1, 0, sign * 0.45 * level * image.width, 0, 1, 0)
        case "translate_y":
            result = affine(1, 0, 0, 0, 1, sign * 0.45 * level * image.height)
        case _:
            raise ValueError(f"unknown operation {name}")
    return result
