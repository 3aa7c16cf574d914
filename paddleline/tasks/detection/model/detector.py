"""A model from an image to its boxes."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, nn

from paddleline.errors import UserError
from paddleline.models.model import is_within, layer_of
from paddleline.models.onnx_graph import nodes_from_last_layers
from paddleline.tasks.detection.data.info import ModelInfo
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.catalog import architecture as parts_of
from paddleline.tasks.detection.model.decoder import decoder
from paddleline.tasks.detection.model.families.anchor_free import Light, PicoDet
from paddleline.tasks.detection.model.families.anchored import RetinaNet, Ssd, YoloV3
from paddleline.tasks.detection.model.families.base import Network
from paddleline.tasks.detection.model.families.two_stage import FasterRcnn
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.backbones.feature_maps import Backbone
from paddleline.vision.backbones.image_model import ImageModel
from paddleline.vision.backbones.networks import catalog_factory

BACKBONE = "stack.backbone"
_RESNET_OPTIONS = ("deformable", "projection")
_FAMILIES: dict[str, Callable[..., Network]] = {
    "light": Light,
    "picodet": PicoDet,
    "retinanet": RetinaNet,
    "yolov3": YoloV3,
    "ssd": Ssd,
    "faster_rcnn": FasterRcnn,
}


class Detector(ImageModel):
    info: ModelInfo

    def head_width(self) -> int:
        return len(self.info.classes)

    def network_factory(self, architecture: str) -> Callable[..., nn.Layer]:
        family, backbone = parts_of(architecture)
        rules = self.info.preprocessing
        own = list(inspect.signature(_FAMILIES[family]).parameters)[3:]
        of_backbone = _RESNET_OPTIONS if CATALOG[backbone].family == "resnet" else ()
        unknown = sorted(self.info.options.keys() - {*own, *of_backbone})
        if unknown:
            known = ", ".join([*own, *of_backbone])
            raise UserError(f"model_options: {architecture} has no {unknown[0]}. It has {known}.")

        def build(classes: int, **options: Any) -> nn.Layer:
            for_backbone = {key: options.pop(key) for key in of_backbone if key in options}
            if for_backbone.get("deformable") is True:
                for_backbone["deformable"] = (2, 3, 4)
            classifier = catalog_factory(backbone, rules)(1, **for_backbone)
            return _FAMILIES[family](classes, Backbone(classifier, 3), rules.shape, **options)

        return build

    def decoder(self) -> Any:
        return decoder(self.info, self._candidates)

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        (boxes, scores), (taught_boxes, taught_scores) = outputs, teacher
        if isinstance(self.network, FasterRcnn):  # each proposes other regions, so no rows pair up
            ranked = [paddle.sort(own, axis=1) for own in (scores, taught_scores)]
            return losses.binary_divergence(*ranked).sum() / taught_scores.sum().clip(1)
        sureness = taught_scores.max(axis=2)
        of_scores = losses.binary_divergence(scores, taught_scores).sum()
        of_boxes = (losses.generalized_iou(boxes, taught_boxes) * sureness.square()).sum()
        return (of_scores + 2 * of_boxes) / sureness.square().sum().clip(1)

    def export_error(self, exported: np.ndarray, own: np.ndarray) -> float:
        if not isinstance(self.network, FasterRcnn):
            return super().export_error(exported, own)
        # Where proposals nearly tie, rounding reorders them, and may swap a few for others.
        distances = np.abs(exported[:, :, None] - own[:, None]).max(3)
        return float(np.median(distances.min(2)))

    def float_nodes(self, graph: Any) -> list[str]:
        """Eight bits would move a box by pixels, so all that handles coordinates stays in float."""
        grids = [node.input[1] for node in graph.node if node.op_type == "GridSample"]
        return nodes_from_last_layers(graph, [*self.info.outputs, *grids])

    def smaller_sizes(self, shares: Iterable[float]) -> list[int]:
        return []  # its candidates would no longer line up with its teacher's

    def backbone_layers(self) -> dict[str, nn.Layer]:
        return {name: layer for name, layer in self.layers().items() if is_within(name, [BACKBONE])}

    @cached_property
    def heads(self) -> list[str]:
        """All that is not pretrained, and so learns at `head_lr`."""
        new = (key for key in self.layout if not is_within(key, [BACKBONE]))
        return list(dict.fromkeys(map(layer_of, new)))

    @cached_property
    def _candidates(self) -> int:
        return int(self.probe().shape[1])
