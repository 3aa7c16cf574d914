"""Judges each text by the features of a pretrained encoder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.model.disputes import LEAST_SAMPLES, claims_of, doubted
from paddleline.data.cache import Cache
from paddleline.labels.doubts import Doubt
from paddleline.labels.params import BaseReviewParams
from paddleline.labels.review import NamedSplit, ReviewPart
from paddleline.quiet import quiet_imports
from paddleline.tasks.text.data.part import CacheInfo
from paddleline.tasks.text.model.params import TrainParams


class TextReview(ReviewPart):
    def suspects(
        self,
        params: BaseReviewParams,
        splits: Mapping[str, NamedSplit],
        info: CacheInfo,
        device: Any,
    ) -> list[Doubt] | None:
        claims = claims_of(splits)
        if len(claims) < LEAST_SAMPLES or not params.network:
            return None
        with quiet_imports():  # only a review that runs needs Paddle
            from paddleline.tasks.text.model.part import PART as MODELS
            from paddleline.tasks.text.model.part import TextClassifier
            from paddleline.tasks.text.model.start import started
            from paddleline.training.devices import use_device

        use_device(device)
        train = TrainParams(model=params.network)
        texts: list[Any] = [split.samples for split in splits.values() if split.files]
        model = started(TextClassifier, train, Cache(Path(), info, texts[0], texts[0]))
        features = [MODELS.features(model, own, range(len(own)), train) for own in texts]
        return doubted(claims, np.concatenate(features), info)


PART = TextReview()
