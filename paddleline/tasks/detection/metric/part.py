"""Box mAP, as pycocotools computes it, in the form of a record for each image.

pycocotools scores only whole data sets, and a bootstrap would repeat its matching for each draw.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors, stack, unstack
from paddleline.models.metric import Metric, Records, Tally
from paddleline.tasks.detection.data.objects import Detections, detections, unpadded
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.metric.curves import Ranking, average_precisions, rankings
from paddleline.tasks.detection.metric.matching import (
    FALSE,
    IGNORED,
    IOUS,
    SIZES,
    TRUE,
    Comparison,
    match,
)
from paddleline.vision.images.boxes import moved

MOST_SCORED = 100  # boxes of one class in one image, unless that has more of its objects
_AT_75 = 5  # its place in IOUS


class BoxMap(Metric):
    name = "box_map"
    title = "box mAP"

    def comparisons(
        self, outputs: Tensors, targets: Tensors, info: Any, min_scores: np.ndarray | None = None
    ) -> Iterator[Comparison]:
        rows = zip(unstack(outputs), targets["shapes"].tolist(), unpadded(targets), strict=True)
        for row, (own, shape, truth) in enumerate(rows):
            found = detections(own, shape, info.preprocessing, min_scores)
            stated = targets["areas"][row, : len(truth.classes)] if "areas" in targets else 0
            yield Comparison.of_boxes(found, truth)._replace(stated_areas=stated)

    def records(self, outputs: Tensors, targets: Tensors, info: DetectorInfo) -> Records:
        places = outputs["scores"].shape[1]
        pairs = self.comparisons(outputs, targets, info)
        return stack([_record(pair, len(info.classes), places) for pair in pairs])

    def score(self, records: Records) -> float:
        table = average_precisions(records)
        return float(table.mean()) if table.size else 0.0

    def figures(self, records: Records, info: DetectorInfo) -> dict[str, Any]:
        tables = {size: average_precisions(records, size) for size in SIZES}
        overall = tables.pop("all")
        by_iou = overall.mean(0) if overall.size else np.zeros(len(IOUS))
        figures = {"": by_iou.mean(), "50": by_iou[0], "75": by_iou[_AT_75]}
        figures |= {f"_{size}": table.mean() for size, table in tables.items() if table.size}
        images = np.count_nonzero(records["objects"][:, 0], axis=0).tolist()
        ranked = rankings(records), rankings(records, scored_only=False)
        rows = map(_class_figures, images, info.min_scores(), *ranked)
        by_class = dict(zip(info.classes, rows, strict=True))
        return {self.name + end: float(x) for end, x in figures.items()} | {"classes": by_class}

    def tallies(self, records: Records, info: DetectorInfo) -> Iterator[Tally]:
        outcomes = records["outcomes"][:, :, 0, 0]
        is_box = (records["scores"] > 0) & (outcomes != IGNORED)
        for id_, threshold in enumerate(info.min_scores()):
            given = is_box & (records["classes"] == id_) & (records["scores"] >= threshold)
            hits = given & (outcomes == TRUE)
            yield Tally(hits.sum(1), given.sum(1), records["objects"][:, 0, id_])

    def wrong_rows(self, records: Records, info: DetectorInfo) -> np.ndarray:
        """The images with an object missed or a box too many, at the model's thresholds."""
        is_given = records["scores"] >= info.min_scores()[records["classes"]]
        outcomes = records["outcomes"][:, :, 0, 0]
        hits = (is_given & (outcomes == TRUE)).sum(1)
        has_extra = (is_given & (outcomes == FALSE)).any(1)
        return np.flatnonzero(has_extra | (hits < records["objects"][:, 0].sum(1)))

    def guessing(self, targets: Tensors) -> float:
        """The answer is the first labelled image's boxes, and the other images are scored."""
        images = list(zip(unpadded(targets), targets["shapes"][:, ::-1], strict=True))
        first = next((row for row, (own, _) in enumerate(images) if len(own.classes)), None)
        if first is None or len(images) < 2:
            return 0
        (boxes, classes, _), size = images.pop(first)
        count = targets["classes"].max() + 1
        records = []
        for truth, own_size in images:
            rows = np.arange(len(classes))
            answer = Detections(moved(boxes, own_size / size), classes, np.ones(len(rows)), rows)
            records.append(_record(Comparison.of_boxes(answer, truth), count, len(rows)))
        return self.score(stack(records))


def _record(pair: Comparison, classes: int, places: int) -> Tensors:
    """What concerns the detections is padded with zeros, to `places` of them."""
    found, truth = pair.found, pair.truth
    earlier_of_its_class = np.tril(found.classes[:, None] == found.classes, -1).sum(1)
    counts = np.bincount(truth.classes[truth.is_plain], minlength=classes)
    fields = {
        "scores": found.scores,
        "classes": found.classes.astype(np.int32),
        "is_scored": (earlier_of_its_class < MOST_SCORED) | (counts[found.classes] > MOST_SCORED),
        "outcomes": match(pair).outcomes,
    }
    record = {name: np.zeros((places, *own.shape[1:]), own.dtype) for name, own in fields.items()}
    for name, own in fields.items():
        record[name][: len(own)] = own
    objects = [np.bincount(truth.classes[own], minlength=classes) for own in pair.counts_at_sizes()]
    return record | {"objects": np.array(objects, np.int32)}


def _class_figures(
    images: int, threshold: float, scored: Ranking, given: Ranking
) -> dict[str, Any]:
    by_iou = scored.precisions().mean(1) if scored.objects else np.zeros(len(IOUS))
    hits, answers = given.at_threshold(threshold)
    return {
        "ap": float(by_iou.mean()),
        "ap50": float(by_iou[0]),
        "precision": hits / max(answers, 1),
        "recall": hits / max(given.objects, 1),
        "f1": 2 * hits / max(answers + given.objects, 1),
        "images": images,
        "objects": given.objects,
        "answers": answers,
    }


PART = BoxMap()
