"""From a network's candidates to an image's boxes, by non-maximum suppression, in ONNX."""

import numpy as np
import onnx
from onnx import numpy_helper, parser

from paddleline.tasks.detection.data.part import DetectorInfo

CANDIDATES_PER_BOX = 10  # that enter NMS
MOST_CANDIDATES = 3840  # the largest TopK that TensorRT takes

# Boxes are moved apart by class, so that one pass suppresses only within each. Those that it drops
# get a score of 0 and sort to the end, which gives the outputs a fixed shape.
_GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
decoder (float[batch, anchors, 4] candidate_boxes, float[batch, anchors, classes] candidate_scores)
    => (float[batch, {most}] scores, float[batch, {most}, 4] boxes, int64[batch, {most}] classes)
{{
    pairs = Reshape(candidate_scores, one_row)
    best_scores, best_pairs = TopK(pairs, candidates)
    best_anchors = Div(best_pairs, class_count)
    best_classes = Mod(best_pairs, class_count)
    anchor_column = Unsqueeze(best_anchors, last_axis)
    whole_boxes = GatherND<batch_dims = 1>(candidate_boxes, anchor_column)
    best_boxes = Clip(whole_boxes, zero, side)

    class_column = Unsqueeze(best_classes, last_axis)
    class_number = Cast<to = 1>(class_column)
    shifts = Mul(class_number, side)
    apart = Add(best_boxes, shifts)
    as_one_class = Unsqueeze(best_scores, class_axis)
    survivors = NonMaxSuppression(apart, as_one_class, most, most_iou)

    places = Gather<axis = 1>(survivors, image_and_box)
    surviving_scores = GatherND(best_scores, places)
    zeros = Mul(best_scores, zero)
    kept_scores = ScatterND(zeros, places, surviving_scores)
    scores, order = TopK(kept_scores, most)
    order_column = Unsqueeze(order, last_axis)
    boxes = GatherND<batch_dims = 1>(best_boxes, order_column)
    classes = GatherElements<axis = 1>(best_classes, order)
}}
"""


def decoder(info: DetectorInfo, anchors: int) -> onnx.ModelProto:
    candidates = min(
        CANDIDATES_PER_BOX * info.max_boxes, MOST_CANDIDATES, anchors * len(info.classes)
    )
    most = min(info.max_boxes, candidates)
    integers = {
        "one_row": [0, -1],
        "candidates": [candidates],
        "most": [most],
        "class_count": len(info.classes),
        "last_axis": [2],
        "class_axis": [1],
        "image_and_box": [0, 2],
    }
    reals = {"zero": 0, "side": max(info.preprocessing.shape), "most_iou": [info.nms_iou]}
    model = parser.parse_model(_GRAPH.format(most=most))
    for constants, dtype in ((integers, np.int64), (reals, np.float32)):
        for name, values in constants.items():
            model.graph.initializer.append(numpy_helper.from_array(np.array(values, dtype), name))
    for node in model.graph.node:
        node.name = f"decoder.{node.output[0]}"
    return model
