"""How a video classifier starts, and what it learns from."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.classifiers.model.linear_probe import solved_head
from paddleline.classifiers.model.objective import label_loss, logit_divergence
from paddleline.classifiers.model.rewind import rewind
from paddleline.console import progress
from paddleline.data.cache import Batch, Cache
from paddleline.kernels.accelerate import accelerated
from paddleline.models.device_tensors import upload
from paddleline.models.model import Model, Weights
from paddleline.models.onnx_graph import nodes_from_last_layers
from paddleline.tasks.video.data.part import CacheInfo, ClipSplit, VideoClassifierInfo
from paddleline.tasks.video.model.augment_check import ClipCheck
from paddleline.tasks.video.model.families import NeXtVlad, SegmentNetwork, ShiftNetwork
from paddleline.tasks.video.model.params import FitParams, TrainParams
from paddleline.training.augmentation import Augmentation
from paddleline.training.objective import BaseObjective
from paddleline.training.part import ModelPart
from paddleline.vision.backbones.dense_model import DenseModel
from paddleline.vision.backbones.dense_start import started, starting_teacher

# It is not chosen by leaving rows out: a clip's other view, and its neighbours in the same video,
# would give it away, and the weakest ridge would win.
RIDGE = 2

REWIND_SHARES = (0, 0.25, 0.5, 0.75)
CAUTION = 0.06  # val is often cut from the same videos as train, so halfway back is worth 3 points


def solve_head(model: Model, clips: ClipSplit, params: TrainParams) -> None:
    """Each clip is seen twice: as prediction would see it, and augmented."""
    info, rules, random = model.info, model.info.preprocessing, Random(params.seed)
    rows = random.sample(range(len(clips)), min(params.solve_head, len(clips)))
    features = []
    model.eval()
    with (
        accelerated(model, params.kernels),
        paddle.no_grad(),
        progress("reading features", len(rows)) as advance,
    ):
        for row in rows:
            augmented = clips.training_example(row, rules, params, random).inputs
            views = np.stack([clips.example(row, rules)["frames"], augmented["frames"]])
            features.append(model.network.features(*model.normalized(upload(views))).numpy())
            advance()
    labels = clips.labels[rows].repeat(2, axis=0)
    head = solved_head(
        np.concatenate(features), labels, len(info.classes), info.is_multi_label, np.array([RIDGE])
    )
    model.set_weights(head.weights_of("logits"))


class ClipClassifier(DenseModel):
    """It takes RGB frames (N, T, H, W, 3), 0 to 255."""

    info: VideoClassifierInfo
    backbone_layer = "backbone"
    levels = 1
    families: ClassVar[dict[str, Callable[..., nn.Layer]]] = {
        "tsm": ShiftNetwork,
        "tsn": SegmentNetwork,
        "nextvlad": NeXtVlad,
    }

    def normalized(self, *inputs: Tensor) -> list[Tensor]:
        (clips,) = inputs
        return super().normalized(clips.astype("float32").reshape([-1, *clips.shape[2:]]))

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        return logit_divergence(outputs[0], teacher[0], self.info)

    def float_nodes(self, graph: Any) -> list[str]:
        return nodes_from_last_layers(graph, self.info.outputs)


class Objective(BaseObjective):
    def __init__(
        self, model: ClipClassifier, params: FitParams, teacher: ClipClassifier | None
    ) -> None:
        super().__init__()
        self._model = model
        self._params = params
        self._teacher = teacher

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        params, info = self._params, self._model.info
        (logits,) = self._model.outputs_for(batch.inputs)
        on_labels = label_loss(logits, batch.targets["labels"], info, params.label_smoothing)
        losses = {"labels": params.label_weight * on_labels}
        if self._teacher and params.distillation:
            (taught,) = self._teacher.inferred(batch.inputs)
            losses["distillation"] = params.distillation * logit_divergence(logits, taught, info)
        return losses


def starting_model(params: TrainParams, data: CacheInfo) -> ClipClassifier:
    info = VideoClassifierInfo(
        architecture=params.model, options=params.model_options, **dict(data)
    )
    return started(ClipClassifier, info, params)


def _starts_solved(model: ClipClassifier, params: TrainParams, data: Cache) -> bool:
    has_new_linear_head = isinstance(model.network, SegmentNetwork) and not model.inherits_head
    return has_new_linear_head and min(params.solve_head, len(data.train)) > 1


class VideoModelPart(ModelPart):
    model_class = ClipClassifier

    def start(
        self, train: TrainParams, data: Cache
    ) -> tuple[ClipClassifier, ClipClassifier | None]:
        model = starting_model(train, data.info)
        if _starts_solved(model, train, data):
            solve_head(model, data.train, train)
        return model, starting_teacher(train, model)

    def augmentation(self, model: ClipClassifier, train: TrainParams, data: Cache) -> Augmentation:
        return ClipCheck(model, data.train, train).outcome()

    def finish(
        self, model: ClipClassifier, start: Weights, train: TrainParams, data: Cache
    ) -> None:
        if train.rewind and train.epochs and _starts_solved(model, train, data):
            rewind(model, start, data.val, train.kernels, REWIND_SHARES, CAUTION)

    def objective(
        self, model: ClipClassifier, params: FitParams, data: Cache, teacher: ClipClassifier | None
    ) -> Objective:
        return Objective(model, params, teacher)


PART = VideoModelPart()
