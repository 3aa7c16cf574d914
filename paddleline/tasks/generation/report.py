"""The report's images: samples, and the training images that are nearest to them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.data.cache import open_cache
from paddleline.data.tensors import take
from paddleline.generative.report import GeneratorReport, picture
from paddleline.measure.evaluation import Scored
from paddleline.models.metric import Records
from paddleline.report.part import Subject
from paddleline.report.results import Results
from paddleline.tasks.generation.data.params import Preprocessing
from paddleline.tasks.generation.data.part import RealSplit
from paddleline.tasks.generation.metric import made_images
from paddleline.vision.images.decode import Pixels

IN_A_ROW = 8
ROWS = 12
SEARCHED = 256  # samples, for their nearest training image
SHOWN = 16
_AT_ONCE = 1024


class SamplerReport(GeneratorReport):
    def galleries(self, scored: Scored, records: Records) -> Iterator[dict[str, Any]]:
        if scored.info.preprocessing.conditions:
            names, classes = scored.info.classes, scored.samples.classes
        else:
            names, classes = [""] * 3, np.arange(len(scored.files)) % 3
        rows = []
        for id_ in np.unique(classes)[:ROWS]:
            made = made_images(take(scored.outputs, np.flatnonzero(classes == id_)[:IN_A_ROW]))
            rows.append({"pictures": list(map(picture, made)), "caption": names[id_]})
        yield {"title": "Samples", "note": "They are not picked.", "rows": rows}

    def evidence(self, results: Results, subject: Subject) -> dict[str, Any]:
        scored = results.scored(subject.variant, subject.split)
        train, rules = open_cache(results.preprocessed / "cache").train, scored.info.preprocessing
        if not len(train):
            return super().evidence(results, subject)
        rows = np.random.default_rng(0).permutation(len(scored.files))[:SEARCHED].tolist()
        made = list(made_images(take(scored.outputs, rows)))
        unseen = [scored.samples.image(row, rules) for row in rows]
        places, distances = nearest([*made, *unseen], train, rules)
        ours, usual = distances[: len(made)], distances[len(made) :]
        shown = [
            {
                "pictures": [picture(made[n]), picture(train.image(places[n], rules))],
                "caption": f"{ours[n]:.1f} from {results.file_names['train'][places[n]]}",
            }
            for n in np.argsort(ours)[:SHOWN]
        ]
        note = (
            f"Of {len(made)} samples, those that are nearest to a training image, which is on the "
            "right. The distance is the pixels' root mean square, of 255. Its median is "
            f"{np.median(ours):.1f} for samples, and {np.median(usual):.1f} for real images that "
            "were not trained on. Samples that lie much nearer than those are copies."
        )
        copies = [{"title": "Nearest training images", "note": note, "rows": shown}]
        return super().evidence(results, subject) | {"copies": copies}


def nearest(
    images: list[Pixels], train: RealSplit, rules: Preprocessing
) -> tuple[np.ndarray, np.ndarray]:
    """For each image, that row of train, and its distance."""
    ours = np.reshape(images, (len(images), -1)).astype(float)
    places, least = np.zeros(len(ours), int), np.full(len(ours), np.inf)
    for start in range(0, len(train), _AT_ONCE):
        rows = range(len(train))[start : start + _AT_ONCE]
        theirs = np.array([train.image(row, rules).ravel() for row in rows], float)
        squares = np.square(theirs).sum(1) - 2 * ours @ theirs.T
        places = np.where(squares.min(1) < least, start + squares.argmin(1), places)
        least = np.minimum(least, squares.min(1))
    return places, np.sqrt((least + np.square(ours).sum(1)).clip(0) / ours.shape[1])


PART = SamplerReport()
