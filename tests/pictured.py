"""Generated pictures for the tasks that make images: pairs, domains and attributes."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw
from samples import encoded, picture, write

ATTRIBUTES = ("Frame", "Round", "Warm")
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


def figure(number, side=32):
    """A shape on a plain ground, and which of the attributes it has."""
    random = np.random.default_rng(number)
    has_frame, is_round, is_warm = has = random.random(3) < 0.5
    ground = random.integers(20, 70, 3) + np.array([120, 40, 0] if is_warm else [0, 40, 120])
    image = Image.new("RGB", (side, side), tuple(ground))
    draw = ImageDraw.Draw(image)
    centre, reach = random.uniform(0.42, 0.58, 2) * side, random.uniform(0.2, 0.28) * side
    outline = draw.ellipse if is_round else draw.rectangle
    outline([*(centre - reach), *(centre + reach)], fill=tuple(random.integers(190, 256, 3)))
    if has_frame:
        draw.rectangle([0, 0, side - 1, side - 1], outline=(0, 0, 0), width=side // 16)
    return image, has


def celeba(folder, count=48, side=32):
    """A count, the names, and then a 1 or a -1 for each attribute."""
    lines = [str(count), " ".join(ATTRIBUTES)]
    for number in range(count):
        image, has = figure(number, side)
        write(folder / f"img_align_celeba/{number:06}.png", png(image))
        lines.append(" ".join([f"{number:06}.png", *(" 1" if own else "-1" for own in has)]))
    write(folder / "list_attr_celeba.txt", "\n".join(lines) + "\n")
    return folder
