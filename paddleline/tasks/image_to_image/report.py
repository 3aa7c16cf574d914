"""The report's images: before and after, for usual cases and for the worst."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.data.tensors import take
from paddleline.generative.report import GeneratorReport, picture
from paddleline.measure.evaluation import Scored
from paddleline.models.metric import Records
from paddleline.tasks.image_to_image.data.wishes import change_of, in_words
from paddleline.tasks.image_to_image.metric import answered
from paddleline.vision.images.decode import Pixels

SHOWN = 6
DETAIL_SIDE = 256  # of the middle of a pair, as noise and blur vanish in a thumbnail


class TranslatorReport(GeneratorReport):
    def galleries(self, scored: Scored, records: Records) -> Iterator[dict[str, Any]]:
        if "psnr" in records:
            merits = records["psnr"] - records["input_psnr"]
            order = "The input, the answer and the target. Of a large image, only the middle"
            worst = "Those that gained least over the unchanged input"
        else:
            merits = 255 * records["changed"] - records["moved"]
            order = "The input and the answer"
            worst = "Those in which the classifier sees no change, and those that moved most"
        ranked = np.argsort(merits, kind="stable").tolist()
        usual = ranked[len(ranked) // 2 :][:SHOWN]
        for title, note, rows in (("Before and after", order, usual), ("The worst", worst, ranked)):
            shown = [_row(row, scored, records) for row in rows[:SHOWN]]
            yield {"title": title, "note": f"{note}.", "rows": shown}


def _row(row: int, scored: Scored, records: Records) -> dict[str, Any]:
    outputs, targets = take(scored.outputs, [row]), scored.samples.targets([row])
    ((made, (source, target, about)),) = answered(outputs, targets, scored.info)
    if target is None:
        pictures = [source, made]
        fact = f"to {in_words(change_of(about['has'], about['to']), scored.info.classes)}"
    else:
        scale = scored.info.preprocessing.scale
        pictures = [
            _middle(own) for own in (source.repeat(scale, 0).repeat(scale, 1), made, target)
        ]
        fact = f"{records['psnr'][row]:.1f} dB, from {records['input_psnr'][row]:.1f}"
    return {"pictures": list(map(picture, pictures)), "caption": f"{scored.files[row]}: {fact}"}


def _middle(pixels: Pixels) -> Pixels:
    top, left = (max(0, side - DETAIL_SIDE) // 2 for side in pixels.shape[:2])
    return pixels[top : top + DETAIL_SIDE, left : left + DETAIL_SIDE]


PART = TranslatorReport()
