"""A model from an image to its objects' boxes and masks, and what it learns from."""

from collections.abc import Callable
from typing import Any, ClassVar

from onnx import TensorProto, helper
from paddle import Tensor, nn

from paddleline.data.tensors import Tensors
from paddleline.models.own_code import OwnCode
from paddleline.tasks.detection.data.objects import unpadded
from paddleline.tasks.detection.model.detector import Detector
from paddleline.tasks.detection.model.families.base import Lesson
from paddleline.tasks.detection.model.objective import Objective
from paddleline.tasks.detection.model.part import DetectorPart
from paddleline.tasks.instances import TASK
from paddleline.tasks.instances.model.families import SIDE, cascade_rcnn, light, mask_rcnn


class InstanceSegmenter(Detector):
    task = TASK
    backbone_layer = f"detector.{Detector.backbone_layer}"
    narrow: ClassVar[dict[str, int]] = {"width": 64, "mask_width": 32}
    families: ClassVar[dict[str, Callable[..., nn.Layer]]] = {
        "light": light,
        "mask_rcnn": mask_rcnn,
        "cascade_rcnn": cascade_rcnn,
    }

    def __init__(self, info: Any, seed: int = 0, code: OwnCode | None = None) -> None:
        super().__init__(info, seed, code)
        self.network.most = info.max_boxes

    def decoder(self) -> Any:
        """Each box that NMS keeps takes its candidate's stencil along."""
        model = super().decoder()
        graph = model.graph
        steps: tuple[tuple[str, list[str], str, dict[str, Any]], ...] = (
            ("GatherElements", ["best_anchors", "order"], "anchors", {"axis": 1}),
            ("Unsqueeze", ["anchors", "last_axis"], "anchors_column", {}),
            ("GatherND", ["candidate_masks", "anchors_column"], "masks", {"batch_dims": 1}),
        )
        for kind, inputs, output, options in steps:
            graph.node.append(
                helper.make_node(kind, inputs, [output], f"decoder.{output}", **options)
            )
        most = graph.output[0].type.tensor_type.shape.dim[1].dim_value
        for ends, name, rows in (
            (graph.input, "candidate_masks", "anchors"),
            (graph.output, "masks", most),
        ):
            shape = "batch", rows, SIDE, SIDE
            ends.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return model


class InstanceObjective(Objective):
    def lesson(self, images: Tensor, targets: Tensors) -> Lesson:
        lesson: Lesson = self._model.network.learn(images, unpadded(targets), targets)
        return lesson


class InstancePart(DetectorPart):
    model_class = InstanceSegmenter
    objective_class = InstanceObjective
    boxes_step = 20


PART = InstancePart()
