"""A model from an image to its boxes."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import paddle
from paddle import Tensor, nn
from scipy.spatial.distance import cdist

from paddleline.models.model import layer_of
from paddleline.models.onnx_graph import nodes_from_last_layers
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.model import losses
from paddleline.tasks.detection.model.decoder import decoder
from paddleline.tasks.detection.model.families.anchor_free import Light, PicoDet
from paddleline.tasks.detection.model.families.anchored import RetinaNet, Ssd, YoloV3
from paddleline.tasks.detection.model.families.pp_picodet import PpPicoDet
from paddleline.tasks.detection.model.families.two_stage import CascadeRcnn, FasterRcnn
from paddleline.tasks.detection.model.published import FAMILY, PUBLISHED
from paddleline.training.batch_parts import batch_part
from paddleline.vision.backbones.dense_model import DenseModel


class Detector(DenseModel):
    info: DetectorInfo
    task = TASK
    backbone_layer = "stack.backbone"
    levels = 3
    narrow: ClassVar[dict[str, int]] = {"width": 64}
    families: ClassVar[dict[str, Callable[..., nn.Layer]]] = {
        "light": Light,
        "picodet": PicoDet,
        FAMILY: PpPicoDet,
        "retinanet": RetinaNet,
        "yolov3": YoloV3,
        "ssd": Ssd,
        "faster_rcnn": FasterRcnn,
        "cascade_rcnn": CascadeRcnn,
    }

    @classmethod
    def suited_options(cls, architecture: str) -> dict[str, int]:
        published = PUBLISHED.get(architecture)
        if published:
            return {"width": published.width, "depth": published.depth}
        return super().suited_options(architecture)

    @cached_property
    def heads(self) -> list[str]:
        if self.info.architecture in PUBLISHED:  # whose neck and towers are pretrained too
            return list(dict.fromkeys(map(layer_of, self.class_keys())))
        return super().heads

    def class_keys(self) -> list[str]:
        """Where there are box heads, the stack's logits are for proposals, and know no classes."""
        keys = super().class_keys()
        return [key for key in keys if "box_heads." in key] or keys

    def extra_rows(self) -> int:
        return int(self.network.has_background)

    def decoder(self) -> Any:
        return decoder(self.info, self._candidates)

    def divergence(self, outputs: Sequence[Tensor], teacher: Sequence[Tensor]) -> Tensor:
        (boxes, scores), (taught_boxes, taught_scores) = outputs[:2], teacher[:2]
        divisor = batch_part().divisor
        if self.network.has_proposals:
            ranked = [paddle.sort(own, axis=1) for own in (scores, taught_scores)]
            return losses.binary_divergence(*ranked).sum() / divisor(taught_scores.sum())
        sureness = taught_scores.max(axis=2)
        of_scores = losses.binary_divergence(scores, taught_scores).sum()
        of_boxes = (losses.generalized_iou(boxes, taught_boxes) * sureness.square()).sum()
        return (of_scores + 2 * of_boxes) / divisor(sureness.square().sum())

    def export_error(self, exported: np.ndarray, own: np.ndarray) -> float:
        if not self.network.has_proposals:
            return super().export_error(exported, own)
        # Where proposals nearly tie, rounding reorders them, and may swap a few for others.
        rows = (own.reshape(*own.shape[:2], -1) for own in (exported, own))
        distances = [cdist(*pair, "chebyshev").min(1) for pair in zip(*rows, strict=True)]
        return float(np.median(distances))

    def float_nodes(self, graph: Any) -> list[str]:
        """Eight bits would move a box by pixels, so all that handles coordinates stays in float."""
        grids = [node.input[1] for node in graph.node if node.op_type == "GridSample"]
        return nodes_from_last_layers(graph, [*self.info.outputs, *grids])

    @cached_property
    def _candidates(self) -> int:
        return int(self.probe().shape[1])
