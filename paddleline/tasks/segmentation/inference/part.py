"""What a user is told of an image: its mask, at the upright original's size, and the areas."""

import base64
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.deploy.part import Answer, Encoded, Run
from paddleline.pacing import check_in
from paddleline.tasks.segmentation.data.part import SegmenterInfo
from paddleline.tasks.segmentation.data.tiles import as_input, painted, scaled, tiles
from paddleline.vision.drawing import class_colour, tinted, with_legend
from paddleline.vision.images.decode import MAX_PIXELS, Pixels, TooManyPixels
from paddleline.vision.images.masks import from_text, histogram, to_png
from paddleline.vision.images.params import Shape
from paddleline.vision.images.pictures import Picture, pixels_of, reduced
from paddleline.vision.images.prelabels import OVERLAYS, PrelabelFolder
from paddleline.vision.watching import FrameInference

SHOWN_CLASSES = 6  # on a line of the terminal

OVERLAY_SIDE = 2048


class _Started(NamedTuple):
    """An image whose first tile is the model's input."""

    shape: Shape
    scaled: Pixels


class _Finished(NamedTuple):
    png: bytes
    pixels: np.ndarray  # by class


class MaskInference(FrameInference):
    is_calibrated = False

    def encode(self, sample: Picture, info: SegmenterInfo, limit: int | None = None) -> Encoded:
        rules = info.preprocessing
        original = reduced(sample, rules, limit)
        shape = original.shape
        if math.prod(rules.scaled(shape)) > MAX_PIXELS:
            raise TooManyPixels.past(MAX_PIXELS)
        image = scaled(original, rules.scaled(shape), rules)
        first = as_input(image[tiles(shape, rules)[0].seen], rules)
        return Encoded({"images": first}, _Started(shape, image))

    def finish(self, outputs: Tensors, context: object, info: SegmenterInfo, run: Run) -> object:
        """Tile by tile, so that only the image and its mask grow with its size."""
        if not isinstance(context, _Started):
            return context
        rules = info.preprocessing
        mask = np.empty(context.shape, np.uint8)
        every_tile = tiles(context.shape, rules)
        for place, tile in enumerate(every_tile):
            logits = outputs["logits"]
            if place:
                check_in(place / len(every_tile))
                following = Encoded({"images": as_input(context.scaled[tile.seen], rules)})
                (logits,) = run([following])["logits"]
            mask[tile.owned] = painted(logits, tile, context.shape, rules)
        return _Finished(to_png(mask), histogram(mask)[: len(info.classes)])

    def whole_outputs(self, outputs: Tensors, contexts: Sequence[_Finished]) -> Tensors:
        return {"masks": np.array([own.png for own in contexts])}

    def decode(
        self, outputs: Tensors, contexts: Sequence[_Finished], info: SegmenterInfo, top: int
    ) -> list[Answer]:
        return [
            {
                "areas": dict(zip(info.classes, (pixels / pixels.sum()).tolist(), strict=True)),
                "classes": info.classes,
                "mask": base64.b64encode(png).decode(),
            }
            for png, pixels in contexts
        ]

    def sliced(self, sample: Picture, info: SegmenterInfo, side: int, run: Run) -> Answer:
        tiled = {"whole_up_to": 0, "scale": max(info.preprocessing.shape) / max(side, 1)}
        rules = info.preprocessing.model_copy(update=tiled)
        info = info.model_copy(update={"preprocessing": rules})
        encoded = self.encode(sample, info)
        first = {name: values[0] for name, values in run([encoded]).items()}
        finished = self.finish(first, encoded.context, info, run)
        assert isinstance(finished, _Finished)
        return self.decode({}, [finished], info, 1)[0]

    def saving(
        self, folder: Path, files: list[Path], info: SegmenterInfo
    ) -> AbstractContextManager[Callable[[Answer], None]]:
        return saving(folder, files, info)

    def drawn(self, pixels: Pixels, answer: Answer, info: SegmenterInfo) -> Pixels:
        classes = info.classes
        clear = classes.index("background") if "background" in classes else None
        picture = tinted(pixels, from_text(answer["mask"]), OVERLAY_SIDE, clear)
        shown = [id_ for id_, own in enumerate(classes) if answer["areas"][own] and id_ != clear]
        return with_legend(picture, [(classes[id_], class_colour(id_)) for id_ in shown])

    def doubt(self, outputs: Tensors, answer: Answer, info: SegmenterInfo) -> float:
        """Of the first tile's cells: how near their two likeliest classes are, on average."""
        second, best = np.sort(outputs["logits"][0], axis=0)[-2:]
        return float(np.exp(second - best).mean())

    def classes_in(self, answer: Answer) -> list[str]:
        return [name for name, share in answer["areas"].items() if share]

    def pseudo_label(self, outputs: Tensors, context: _Finished, info: SegmenterInfo) -> Answer:
        return {"mask": base64.b64encode(context.png).decode(), "ids": range(len(info.classes))}

    def card(self, info: SegmenterInfo) -> str:
        from paddleline.deploy.card import render_markdown  # a deployment has no Jinja

        names = [json.dumps(name, ensure_ascii=False) for name in info.classes]
        template = Path(__file__).with_name("card.md")
        return render_markdown(template, rules=info.preprocessing, names=names)

    def as_line(self, answer: Answer) -> str:
        largest = sorted(answer["areas"].items(), key=lambda pair: -pair[1])[:SHOWN_CLASSES]
        return ", ".join(f"{name} {100 * share:.3g}%" for name, share in largest if share)

    def as_cells(self, answer: Answer) -> dict[str, object]:
        return {f"area of {name}": share for name, share in answer["areas"].items()}

    def csv_heading(self, info: SegmenterInfo) -> list[str]:
        return ["class", "area"]

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        return [[name, share] for name, share in answer["areas"].items() if share]


PART = MaskInference()


@contextmanager
def saving(path: Path, files: list[Path], info: SegmenterInfo) -> Iterator[Callable[..., None]]:
    classes = info.classes
    folder = PrelabelFolder(path, files, "{}.png", f"{OVERLAYS}/{{}}.jpg")
    for mask in map(folder.label_of, files):
        if not folder.out.has_written(mask):
            folder.out.require_free(mask)
    folder.require_room(files)
    folder.write_classes("classes.txt", classes)

    def add(prediction: Answer) -> None:
        png = base64.b64decode(prediction["mask"])
        pixels = pixels_of(prediction["file"], info.preprocessing)
        picture = PART.drawn(pixels, prediction, info)
        folder.add(Path(prediction["file"]), png, picture)

    yield add
    folder.conclude(f"a PNG of class ids for each image, classes.txt and {OVERLAYS}/")
