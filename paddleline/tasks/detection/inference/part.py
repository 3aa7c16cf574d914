"""What a user is told of an image: its boxes, in pixels of the upright original."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.console import warn
from paddleline.data.names import some
from paddleline.data.tensors import Tensors, unstack
from paddleline.deploy.part import TRUNCATED, Answer, Encoded, Run
from paddleline.deploy.thresholds import NEVER, threshold_for
from paddleline.errors import UserError
from paddleline.models.metric import metric_of
from paddleline.tasks.detection.data.objects import DECIMALS, LEAST_SCORE, detections
from paddleline.tasks.detection.data.part import USUAL_THRESHOLD, DetectorInfo
from paddleline.tasks.detection.inference import saving, slicing
from paddleline.tasks.detection.metric.curves import Ranking, rankings
from paddleline.tasks.detection.metric.matching import IGNORED, TRUE
from paddleline.vision.drawing import Mark, class_colour, marked
from paddleline.vision.images.boxes import Kind
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.params import STRIDE, Shape
from paddleline.vision.images.pictures import Picture, pixels_of, reduced
from paddleline.vision.images.reduced import Reduced
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.watching import FrameInference

FEW_OBJECTS = 20  # a class with fewer in val takes the threshold that is best for all together
SLICES_AT_ONCE = 4
DOUBTED_BOXES = 5
IGNORED_FROM = 0.7  # of a threshold, in labels that a teacher gives
CROWDED = 0.75  # of the rows. With fewer objects than that, the candidates do not run out.
NEARLY_SURE = 0.8  # of a threshold. Scores fall in a crowd that is denser than any in training.


class BoxInference(FrameInference):
    writer_class = saving.Writer
    studio_control = "RectangleLabels"
    why_truncated = "there may be more objects than train.max_boxes. Raise it, or use --slices."

    def encode(self, sample: Picture, info: DetectorInfo, limit: int | None = None) -> Encoded:
        return _encoded(reduced(sample, info.preprocessing, limit), info)

    def decode(
        self, outputs: Tensors, contexts: Sequence[Shape], info: DetectorInfo, top: int
    ) -> list[Answer]:
        """Every box that reaches its threshold, however many that is."""
        return [
            _answer(self.objects(own, shape, (0, 0), shape, info), _is_full(own, info))
            for own, shape in zip(unstack(outputs), contexts, strict=True)
        ]

    def objects(
        self,
        outputs: Tensors,
        shape: Shape,
        corner: Sequence[int],
        whole: Shape,
        info: DetectorInfo,
    ) -> list[Answer]:
        """Of a part with this `shape`, at the x and y of `corner` in an image of shape `whole`."""
        found = detections(outputs, shape, info.preprocessing, info.min_scores())
        boxes = (found.boxes + np.tile(corner, 2)).round(DECIMALS).tolist()
        rows = zip(boxes, found.classes.tolist(), found.scores.tolist(), strict=True)
        return [{"name": info.classes[id_], "score": score, "box": box} for box, id_, score in rows]

    def sliced(self, sample: Picture, info: DetectorInfo, side: int, run: Run) -> Answer:
        if side < STRIDE:
            raise UserError(f"A slice must be at least {STRIDE} pixels wide, not {side}.")
        pixels = pixels_of(sample, info.preprocessing)
        whole = pixels.shape[:2]
        windows = slicing.windows(whole, side)
        parts = []
        are_full = []
        for start in range(0, len(windows), SLICES_AT_ONCE):
            own = windows[start : start + SLICES_AT_ONCE]
            batch = [_encoded(Reduced.whole(pixels[y0:y1, x0:x1]), info) for x0, y0, x1, y1 in own]
            for outputs, part, window in zip(unstack(run(batch)), batch, own, strict=True):
                parts.append(self.objects(outputs, part.context, window[:2], whole, info))
                are_full.append(_is_full(outputs, info))
        # The slices find what the whole image has no room for.
        return _answer(slicing.merged(parts, windows), any(are_full[1:] or are_full))

    def calibrate(
        self, info: DetectorInfo, outputs: Tensors, targets: Tensors, precision: float | None
    ) -> DetectorInfo:
        records = metric_of(info.task).records(outputs, targets, info)
        ranked = list(rankings(records, scored_only=False))
        scores, outcomes, objects = zip(*ranked, strict=True)
        together = Ranking(np.concatenate(scores), np.concatenate(outcomes), sum(objects))
        shared = _threshold(together, precision) or (NEVER if precision else USUAL_THRESHOLD)
        thresholds = []
        for own in ranked:
            tuned = _threshold(own, precision) if own.objects >= FEW_OBJECTS else shared
            thresholds.append(tuned or (NEVER if precision else shared))
        silent = [name for name, own in zip(info.classes, thresholds, strict=True) if own == NEVER]
        if silent:
            warn(f"No threshold reaches export.precision for {some(silent)}, so none is reported.")
        return info.model_copy(update={"thresholds": thresholds})

    def with_min_score(self, info: DetectorInfo, min_score: float) -> DetectorInfo:
        return info.model_copy(update={"thresholds": [min_score] * len(info.classes)})

    def saving(
        self, folder: Path, files: list[Path], info: DetectorInfo
    ) -> AbstractContextManager[Callable[[Answer], None]]:
        return saving.saving(folder, files, info, self.writer_class, self.drawn)

    def drawn(self, pixels: Pixels, answer: Answer, info: DetectorInfo) -> Pixels:
        marks = []
        for own in answer["boxes"]:
            colour = class_colour(info.classes.index(own["name"]))
            marks.append(Mark(own["box"], f"{own['name']} {own['score']:.0%}", colour))
        return marked(pixels, marks)

    def doubt(self, outputs: Tensors, answer: Answer, info: DetectorInfo) -> float:
        """Of the few boxes whose scores are nearest to a half."""
        return float(np.sort(1 - np.abs(2 * outputs["scores"][0] - 1))[-DOUBTED_BOXES:].mean())

    def classes_in(self, answer: Answer) -> list[str]:
        return [own["name"] for own in answer["boxes"]]

    def scores_in(self, answer: Answer) -> list[float]:
        return [own["score"] for own in answer["boxes"]]

    def pseudo_label(self, outputs: Tensors, context: Shape, info: DetectorInfo) -> dict[str, Any]:
        """A box that is nearly sure enough is a difficult object, which the loss ignores."""
        thresholds = dict(zip(info.classes, info.min_scores(), strict=True))
        lower = info.model_copy(update={"thresholds": (IGNORED_FROM * info.min_scores()).tolist()})
        found = self.decode(outputs, [context], lower, 1)[0]["boxes"]
        objects = []
        for own in found:
            kind = Kind.PLAIN if own["score"] >= thresholds[own["name"]] else Kind.DIFFICULT
            objects.append((info.classes.index(own["name"]), own["box"], kind))
        return self.target_of(objects, found, context)

    def target_of(self, objects: list[Any], found: list[Answer], shape: Shape) -> dict[str, Any]:
        return {"shape": shape, "objects": objects}

    def studio_results(self, sample: Picture, answer: Answer, info: DetectorInfo) -> list[Answer]:
        height, width = self.encode(sample, info).context
        size = {"original_width": width, "original_height": height}
        kind = str(self.studio_control).lower()
        return [
            {"id": f"object{number}", "type": kind, "score": own["score"], **size}
            | {"value": self.studio_shape(own, np.array([width, height])) | {kind: [own["name"]]}}
            for number, own in enumerate(answer["boxes"])
        ]

    def studio_shape(self, found: Answer, sides: np.ndarray) -> dict[str, Any]:
        """In percent of the image's width and height."""
        x0, y0, x1, y1 = (100 * np.divide(found["box"], np.tile(sides, 2))).tolist()
        return {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "rotation": 0}

    def card(self, info: DetectorInfo) -> str:
        from paddleline.deploy.card import render_markdown  # a deployment has no Jinja

        names = [json.dumps(name, ensure_ascii=False) for name in info.classes]
        template = Path(__file__).with_name("card.md")
        return render_markdown(template, info=info, rules=info.preprocessing, names=names)

    def as_line(self, answer: Answer) -> str:
        counts = Counter(box["name"] for box in answer["boxes"])
        return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "(none)"

    def csv_heading(self, info: DetectorInfo) -> list[str]:
        return saving.CSV_HEADING

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        return saving.csv_rows(answer)


def _answer(objects: list[Answer], is_full: bool) -> Answer:
    return {"boxes": objects, TRUNCATED: True} if is_full else {"boxes": objects}


def _is_full(outputs: Tensors, info: DetectorInfo) -> bool:
    """Whether objects may have found no place among the outputs, or among NMS's candidates.

    Then most rows reach a threshold, and none is left for a box that is clearly too unsure.
    """
    scores = outputs["scores"]
    least = max(info.min_scores().min(), LEAST_SCORE)
    is_crowded = (scores >= least).mean() >= CROWDED
    return bool(is_crowded and scores[scores > 0].min() >= NEARLY_SURE * least)


def _encoded(image: Reduced, info: DetectorInfo) -> Encoded:
    return Encoded({"images": evaluation_view(image, info.preprocessing)}, image.shape)


def _threshold(ranking: Ranking, precision: float | None) -> float | None:
    """For boxes that are right at an IoU of 0.5."""
    outcomes = ranking.outcomes[:, 0]
    counts = outcomes != IGNORED
    return threshold_for(
        ranking.scores[counts], outcomes[counts] == TRUE, precision, ranking.objects
    )


PART = BoxInference()
