"""Road signs, of which two are mirror images, and other labels that augmentation changes."""

import json

import numpy as np
from PIL import Image, ImageDraw
from samples import encoded, picture, write

TURNS = {"turn_left": 90, "turn_right": -90, "straight_on": 0}
_ARROW = [(32, 10), (50, 30), (38, 30), (38, 54), (26, 54), (26, 30), (14, 30)]


def sign(name, side):
    image = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(image).ellipse((0, 0, 63, 63), (20, 70, 200))
    ImageDraw.Draw(image).polygon(_ARROW, "white")
    return image.rotate(TURNS[name]).resize((side, side), Image.Resampling.LANCZOS)


def streets(count, size, sides, background=picture):
    """Yield a name, an image and the sign's box."""
    random = np.random.default_rng(0)
    for number in range(count):
        name = list(TURNS)[number % 3]
        image = background(number, size)
        side = int(random.integers(*sides))
        x, y = (int(random.integers(length - side)) for length in size)
        image.paste(sign(name, side), (x, y), sign(name, side))
        yield name, image, (x, y, side, side)


def as_classes(folder, count=240, size=(160, 160), sides=(70, 130), **options):
    for number, (name, image, _) in enumerate(streets(count, size, sides, **options)):
        write(folder / name / f"{number}.jpg", encoded(image, quality=92))
    return folder


def as_boxes(folder, count=240, size=(192, 160), sides=(40, 80), **options):
    images, objects = [], []
    for number, (name, image, box) in enumerate(streets(count, size, sides, **options)):
        write(folder / f"{number}.jpg", encoded(image, quality=92))
        images.append({"id": number, "file_name": f"{number}.jpg"})
        objects.append({"image_id": number, "category_id": list(TURNS).index(name), "bbox": box})
    categories = [{"id": id_, "name": name} for id_, name in enumerate(TURNS)]
    coco = {"images": images, "annotations": objects, "categories": categories}
    return write(folder / "labels.json", json.dumps(coco)).parent


def corner_marks(folder, count=160, size=(128, 96)):
    """A defect, where there is one, lies at the edge."""
    random = np.random.default_rng(0)
    for number in range(count):
        image = picture(number, size)
        x, y = random.choice([1, size[0] - 13]), random.integers(size[1] - 12)
        if number % 2:
            ImageDraw.Draw(image).ellipse((x, y, x + 11, y + 11), "black", "white", 2)
        write(folder / ("good", "defect")[number % 2] / f"{number}.jpg", encoded(image))
    return folder


def lanes(folder, count=60, size=(96, 64)):
    """Two lines that look alike: the left one, and the right one."""
    random = np.random.default_rng(0)
    for number in range(count):
        pixels = np.array(picture(number, size))
        mask = np.zeros(size[::-1], np.uint8)
        for id_, middle in ((1, size[0] // 4), (2, 3 * size[0] // 4)):
            x = middle + random.integers(-10, 4)
            mask[:, x : x + 6] = id_
        pixels[mask > 0] = 255
        write(folder / f"images/{number}.jpg", encoded(Image.fromarray(pixels)))
        write(folder / f"masks/{number}.png", encoded(Image.fromarray(mask), "PNG"))
    return write(folder / "classes.txt", "background\nleft\nright\n").parent
