"""What a user is given for an image: another, as a PNG."""

import math
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from paddleline.console import console
from paddleline.data.tensors import Floats, Tensors
from paddleline.deploy.part import Answer, Encoded, Run
from paddleline.errors import UserError
from paddleline.generative.inference import GeneratorInference, Made
from paddleline.generative.pictures import encode_png, halves
from paddleline.outputs import IMAGES, OutputFolder, names_of_copies
from paddleline.pacing import check_in
from paddleline.tasks.image_to_image import ATTRIBUTES, RESIDUAL
from paddleline.tasks.image_to_image.data.part import TranslatorInfo
from paddleline.tasks.image_to_image.data.tiles import as_seen, joined, like_original, starts, tiles
from paddleline.tasks.image_to_image.data.wishes import (
    WITHOUT,
    Request,
    Wish,
    as_inputs,
    in_words,
    usual_wish,
    wish_for,
)
from paddleline.vision.images.decode import MAX_PIXELS, Pixels
from paddleline.vision.images.pictures import pixels_of
from paddleline.vision.inference import ImageInference


class _Started(NamedTuple):
    """An image whose first tile is the model's input."""

    original: Pixels
    seen: Pixels
    wish: Wish


class TranslatorInference(GeneratorInference, ImageInference):
    example_file = "photo.jpg --out made"

    def destinations(self, info: TranslatorInfo) -> list[str]:
        """The usual one first."""
        removals = [WITHOUT + name for name in info.classes if info.task == ATTRIBUTES]
        return [*info.classes[-1:], *info.classes[:-1], *removals]

    def directed(self, sample: Any, to: str, info: TranslatorInfo) -> Request:
        return Request(sample, wish_for(to, info.classes, info.task == ATTRIBUTES))

    def declared_size(self, sample: Any) -> int:
        return super().declared_size(sample.picture if isinstance(sample, Request) else sample)

    def encode(self, sample: Any, info: TranslatorInfo, limit: int | None = None) -> Encoded:
        picture, wish, half = sample if isinstance(sample, Request) else Request(sample)
        rules = info.preprocessing
        if isinstance(picture, np.ndarray) and picture.shape[2:] == (1,):
            picture = picture[..., 0]
        original = pixels_of(picture, rules, (limit or MAX_PIXELS) // rules.scale**2)
        original = halves(original, half)[0] if half else original
        started = _Started(original, as_seen(original, rules), wish or usual_wish(rules.conditions))
        first = {"images": next(tiles(started.seen, rules))}
        return Encoded(first | as_inputs(started.wish, rules.conditions), started)

    def finish(self, outputs: Tensors, context: object, info: TranslatorInfo, run: Run) -> object:
        """Tile by tile, so that only the two images grow with their size."""
        if not isinstance(context, _Started):
            return context
        original, seen, wish = context
        rules = info.preprocessing
        conditions = as_inputs(wish, rules.conditions)
        count = math.prod(map(len, starts(seen.shape, rules)))

        def planes() -> Iterator[Floats]:
            yield outputs["planes"]
            for place, tile in enumerate(islice(tiles(seen, rules), 1, None), 1):
                check_in(place / count)
                yield run([Encoded({"images": tile} | conditions)])["planes"][0]

        made = joined(planes(), seen.shape, rules)
        made = like_original(made, original, rules, info.architecture == RESIDUAL)
        about = {"to": in_words(wish, info.classes)} if wish else {}
        return Made(encode_png(made), made.shape, about)

    @contextmanager
    def saving(
        self, folder: Path, files: list[Path], info: TranslatorInfo
    ) -> Iterator[Callable[[Answer], None]]:
        """Its subfolders mirror those of the images."""
        out = OutputFolder(folder)
        by_name: dict[str, Path] = {}
        names: dict[Path, str] = {}
        for file, copy in zip(files, names_of_copies(files), strict=True):
            name = names[file] = str(PurePosixPath(copy).relative_to(IMAGES).with_suffix(".png"))
            if by_name.setdefault(name, file).resolve() != file.resolve():
                raise UserError(f"{by_name[name]} and {file} would both give {name}. Rename one.")
            if (folder / name).resolve() == file.resolve():
                raise UserError(f"{file} would be replaced by its answer. Name another --out.")
            out.require_free(name)

        def save(answer: Answer) -> None:
            out.write(names[Path(answer["file"])], b64decode(answer["image"]))

        yield save
        console.print(f"In {folder}: a PNG for each image.")

    def as_line(self, answer: Answer) -> str:
        size = "{1}\N{MULTIPLICATION SIGN}{0} px".format(*answer["size"])
        return f"{size}, to {answer['to']}" if "to" in answer else size

    def card(self, info: TranslatorInfo) -> str:
        template = Path(__file__).with_name("card.md")
        return self.card_from(template, info, has_attributes=info.task == ATTRIBUTES)


PART = TranslatorInference()
