"""Generated pictures for the tasks that make images: pairs, domains and attributes."""

import base64
import io

import numpy as np
from PIL import Image
from samples import encoded, picture, write

from benchmarks.picture_sets import ATTRIBUTES, figure

TINTS = {"dusk": (110, 20, 0), "meadow": (0, 110, 20), "sea": (0, 20, 110)}


def png(pixels):
    return encoded(Image.fromarray(np.asarray(pixels)), "PNG")


def pixels_in(answer):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(answer["image"]))))


def clean(number, size=(64, 48)):
    return np.asarray(picture(("clean", number), size))


def noisy(pixels, seed=0):
    noise = np.random.default_rng(seed).normal(0, 25, pixels.shape)
    return np.rint(pixels + noise).clip(0, 255).astype(np.uint8)


def noisy_pairs(folder, count=40, inputs="noisy/{}.png", targets="clean/{}.png", size=(64, 48)):
    for number in range(count):
        write(folder / inputs.format(number), png(noisy(clean(number, size), number)))
        write(folder / targets.format(number), png(clean(number, size)))
    return folder


def domains(folder, places, count=24, side=32):
    """`places` has a folder for each of the first tints."""
    for place, tint in zip(places, TINTS.values(), strict=False):
        for number in range(count):
            own = picture((place, number), (side, side), tint)
            write(folder / place / f"{number}.jpg", encoded(own))
    return folder


def celeba(folder, count=48, side=32):
    """A count, the names, and then a 1 or a -1 for each attribute."""
    lines = [str(count), " ".join(ATTRIBUTES)]
    for number in range(count):
        image, has = figure(number, side)
        write(folder / f"img_align_celeba/{number:06}.png", png(image))
        lines.append(" ".join([f"{number:06}.png", *(" 1" if own else "-1" for own in has)]))
    write(folder / "list_attr_celeba.txt", "\n".join(lines) + "\n")
    return folder
