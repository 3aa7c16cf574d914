"""Each image is judged by a head on frozen features that was solved without it.

A model that trained on a wrong label has learned it, and would only agree.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np

from paddleline.classes.data.scores import softmax
from paddleline.classes.data.targets import multi_hot
from paddleline.classes.model.ridge import Ridge
from paddleline.config.section import given
from paddleline.data.tensors import Floats
from paddleline.labels.doubts import Doubt, as_cell
from paddleline.labels.review import BaseReviewParams, NamedSplit, ReviewPart
from paddleline.tasks.classification import MULTI_LABEL
from paddleline.tasks.classification.data.info import CacheInfo
from paddleline.tasks.classification.review.features import bundle_features, network_features

MIN_IMAGES = 10
IMAGES_PER_HEAD = 20_000  # more are shared out at random, which bounds the memory


class LabelReview(ReviewPart):
    def suspects(
        self,
        params: BaseReviewParams,
        splits: Mapping[str, NamedSplit],
        info: CacheInfo,
        device: Any,
    ) -> list[Doubt] | None:
        places = [(name, row) for name, own in splits.items() for row in range(len(own.files))]
        packed: list[Any] = [split.samples for split in splits.values()]
        if len(places) < MIN_IMAGES or not (params.network or given(params.bundle)):
            return None
        if params.network:
            features = network_features(params.network, packed, info, device)
        else:
            features = bundle_features(params.bundle, packed)

        found = []
        order = np.random.default_rng(0).permutation(len(places))
        for share in np.array_split(order, math.ceil(len(order) / IMAGES_PER_HEAD)):
            own = [places[index] for index in share]
            labels = (splits[name].samples.targets([row])["labels"] for name, row in own)
            truth = np.concatenate([multi_hot(ids, len(info.classes)) for ids in labels])
            for index, suggested, confidence in _disputed(features[share], truth, info.task):
                name, row = own[index]
                label = as_cell(compress(info.classes, truth[index]))
                answer = as_cell(compress(info.classes, suggested))
                found.append(Doubt(splits[name].files[row], name, label, answer, confidence))
        return found


def _disputed(features: Floats, truth: Floats, task: str) -> Iterator[tuple[int, Any, float]]:
    """Yield a row, the mask of the classes that the head gives it, and how sure that is."""
    if task == MULTI_LABEL:
        scores = Ridge(features).regression(truth).held_out.clip(0, 1)
        answers = scores > 0.5
        margins = 2 * np.abs(scores - truth).max(1) - 1
    else:
        scores = softmax(Ridge(features).classifier(truth).held_out)
        answers = scores.argmax(1, keepdims=True) == np.arange(scores.shape[1])
        margins = scores.max(1) - (scores * truth).sum(1)
    for row in np.flatnonzero(margins > 0).tolist():
        yield row, answers[row], float(margins[row])


PART = LabelReview()
