"""Judges each image by the features of a pretrained network, or of a bundle."""

from collections.abc import Mapping
from typing import Any

from paddleline.classes.model.disputes import LEAST_SAMPLES, claims_of, doubted
from paddleline.config.section import given
from paddleline.labels.doubts import Doubt
from paddleline.labels.params import BaseReviewParams
from paddleline.labels.review import NamedSplit, ReviewPart
from paddleline.tasks.classification.data.info import CacheInfo
from paddleline.tasks.classification.review.features import bundle_features, network_features


class LabelReview(ReviewPart):
    def suspects(
        self,
        params: BaseReviewParams,
        splits: Mapping[str, NamedSplit],
        info: CacheInfo,
        device: Any,
    ) -> list[Doubt] | None:
        claims = claims_of(splits)
        packed: list[Any] = [split.samples for split in splits.values()]
        if len(claims) < LEAST_SAMPLES or not (params.network or given(params.bundle)):
            return None
        if params.network:
            return doubted(claims, network_features(params.network, packed, info, device), info)
        return doubted(claims, bundle_features(params.bundle, packed), info)


PART = LabelReview()
