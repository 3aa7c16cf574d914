"""Judges each image by the features of a pretrained network, or of a bundle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from paddleline.classifiers.model.disputes import LEAST_SAMPLES, claims_of, doubted
from paddleline.config.section import given
from paddleline.data.tensors import Floats
from paddleline.deploy.bundle import open_bundle
from paddleline.labels.doubts import Doubt
from paddleline.labels.params import BaseReviewParams
from paddleline.labels.review import NamedSplit, ReviewPart
from paddleline.models.features import head_input
from paddleline.models.runtime import cpu_session
from paddleline.quiet import quiet_imports
from paddleline.tasks.classification.data.part import CacheInfo
from paddleline.tasks.classification.data.split import PackedSplit

SIDES = (64, 160)  # pixels: pretrained networks see little below, and gain little above
BATCH_SIZE = 32


def network_features(
    network: str, splits: list[PackedSplit], info: CacheInfo, device: Any
) -> Floats:
    with quiet_imports():  # only this way needs Paddle
        from paddleline.tasks.classification.model.features import features_of
        from paddleline.tasks.classification.model.start import pretrained_model
        from paddleline.training.devices import use_device

    use_device(device)
    side = int(np.clip(info.preprocessing.nominal_size, *SIDES))
    model = pretrained_model(network, info, side)
    rules = model.info.preprocessing
    parts = [features_of(model, split, range(len(split)), rules) for split in splits if len(split)]
    return np.concatenate(parts)


def bundle_features(folder: Path, splits: list[PackedSplit]) -> Floats:
    """What its head is given or, from a retrieval bundle, the embeddings."""
    bundle = open_bundle(folder)
    info: Any = bundle.model
    model = onnx.load(bundle.intact(folder))
    name = model.graph.output[0].name
    if info.embedding is None:
        name = head_input(model.graph)
        model.graph.output.add(name=name)
    session = cpu_session(model.SerializeToString())
    parts = []
    for split in splits:
        for inputs in split.evaluation_inputs(info.preprocessing, BATCH_SIZE):
            (seen,) = session.run([name], inputs)
            parts.append(seen.reshape(*seen.shape[:2], -1).mean(2))  # over any positions
    return np.concatenate(parts)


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
