"""Box mAP's rules, with overlaps and areas in the masks' pixels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddleline.data.tensors import Tensors, unstack
from paddleline.tasks.detection.metric.matching import Comparison
from paddleline.tasks.detection.metric.part import BoxMap
from paddleline.tasks.instances.data.stencils import patches


class MaskMap(BoxMap):
    name = "mask_map"
    title = "mask mAP"

    def comparisons(
        self, outputs: Tensors, targets: Tensors, info: Any, min_scores: np.ndarray | None = None
    ) -> Iterator[Comparison]:
        by_boxes = super().comparisons(outputs, targets, info, min_scores)
        rows = by_boxes, unstack(outputs), targets["shapes"].tolist(), targets["masks"]
        for pair, own, shape, unpack in zip(*rows, strict=True):
            found, truth = patches(own, pair.found, shape, info.preprocessing), list(unpack())
            shared = np.zeros(pair.shared.shape)
            for answer, label in np.argwhere(pair.shared):  # masks meet only where boxes do
                shared[answer, label] = found[answer].shared(truth[label])
            areas = (np.array([patch.area for patch in side], float) for side in (found, truth))
            yield Comparison(pair.found, pair.truth, shared, *areas)._replace(
                stated_areas=pair.stated_areas
            )

    def guessing(self, targets: Tensors) -> float:
        return 0


PART = MaskMap()
