"""mIoU over all of a split's pixels, in the form of a record for each image."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors, stack
from paddleline.models.metric import Metric, Records, Tally
from paddleline.tasks.segmentation.data.part import SegmenterInfo
from paddleline.tasks.segmentation.data.tiles import painted, tile_at
from paddleline.vision.images.blocks import Blocks
from paddleline.vision.images.masks import IGNORE, from_png, histogram

WRONG_BELOW = 0.5  # an image's own mIoU


class MeanIou(Metric):
    name = "miou"
    title = "mIoU"

    def records(self, outputs: Tensors, targets: Tensors, info: SegmenterInfo) -> Records:
        tables = (
            confusion(*pair, len(info.classes)) for pair in mask_pairs(outputs, targets, info)
        )
        return stack(
            [
                {"hits": own.diagonal().copy(), "labels": own.sum(1), "answers": own.sum(0)}
                for own in tables
            ]
        )

    def score(self, records: Records) -> float:
        return float(mean_iou({name: own.sum(0) for name, own in records.items()}))

    def figures(self, records: Records, info: SegmenterInfo) -> dict[str, Any]:
        hits, labels, answers = (records[name].sum(0) for name in ("hits", "labels", "answers"))
        columns = {
            "iou": hits / (labels + answers - hits).clip(1),
            "precision": hits / answers.clip(1),
            "recall": hits / labels.clip(1),
            "f1": 2 * hits / (labels + answers).clip(1),
            "images": np.count_nonzero(records["labels"], axis=0),
            "pixels": labels,
            "answers": answers,
        }
        by_class = {
            name: {key: column[id_].item() for key, column in columns.items()}
            for id_, name in enumerate(info.classes)
        }
        accuracy = float(hits.sum() / labels.sum().clip(1))
        return {"miou": self.score(records), "pixel_accuracy": accuracy, "classes": by_class}

    def tallies(self, records: Records, info: SegmenterInfo) -> Iterator[Tally]:
        return map(Tally, *(records[name].T for name in ("hits", "answers", "labels")))

    def wrong_rows(self, records: Records, info: SegmenterInfo) -> np.ndarray:
        return np.flatnonzero((mean_iou(records) < WRONG_BELOW) & records["labels"].any(1))

    def guessing(self, targets: Tensors) -> float:
        """The answer is the largest class, everywhere."""
        pixels = np.sum([histogram(Blocks(own).read())[:IGNORE] for own in targets["masks"]], 0)
        return float(pixels.max() / pixels.sum().clip(1) / max(1, np.count_nonzero(pixels)))


def mean_iou(records: Records) -> np.ndarray:
    """Along the last axis, over the classes that are labelled or answered."""
    unions = records["labels"] + records["answers"] - records["hits"]
    ious = records["hits"] / unions.clip(1)
    return np.divide(ious.sum(-1), np.maximum(np.count_nonzero(unions, axis=-1), 1))


def mask_pairs(
    outputs: Tensors, targets: Tensors, info: SegmenterInfo
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each image's labels and answers: whole from a bundle, or those of one tile from logits."""
    for row, truth in enumerate(map(Blocks, targets["masks"])):
        if "masks" in outputs:
            yield truth.read(), from_png(outputs["masks"][row])
        else:
            tile = tile_at(targets["focuses"][row], truth.shape, info.preprocessing)
            answer = painted(outputs["logits"][row], tile, truth.shape, info.preprocessing)
            yield truth.read(tile.owned), answer


def confusion(truth: np.ndarray, answer: np.ndarray, classes: int) -> np.ndarray:
    """Rows are labels, and columns answers."""
    pairs = histogram(truth.astype(np.uint16) << 8 | answer, 256**2)
    return pairs.reshape(256, 256)[:classes, :classes]


PART = MeanIou()
