"""A detector as one ONNX file, which gives boxes in pixels of the original."""

import numpy as np

from paddleline.deploy.part import TRUNCATED
from paddleline.deploy.standalone import Values, names_of
from paddleline.models.graph_builder import Graph, Value, op
from paddleline.tasks.detection.data.objects import DECIMALS, LEAST_SCORE
from paddleline.tasks.detection.data.part import DetectorInfo
from paddleline.tasks.detection.inference.part import CROWDED, NEARLY_SURE
from paddleline.vision.images.resize_graph import margins, resized_size
from paddleline.vision.package import PhotoPackage, size_in

_AS_BOX = [1, 0, 1, 0]  # from a height and a width


class BoxPackage(PhotoPackage):
    def answer(self, graph: Graph, outputs: Values, info: DetectorInfo) -> Values:
        rules, size = info.preprocessing, size_in(graph)
        own = {name: values[0] for name, values in outputs.items()}
        resized = resized_size(size, rules)
        offset = margins(rules.shape - resized, rules)
        own["frames"] = (own["boxes"] - offset[_AS_BOX]) * (size / resized)[_AS_BOX]
        within = op.Min(op.Max(own["frames"], 0), size[_AS_BOX])
        own["boxes"] = op.Round(within * 10**DECIMALS).to(np.float64) / 10**DECIMALS

        x0, y0, x1, y1 = (op.Gather(own["boxes"], place, axis=1) for place in range(4))
        thresholds = np.maximum(info.min_scores(), LEAST_SCORE)
        is_kept = (own["scores"] >= graph.value(thresholds)[own["classes"]]) & (x1 > x0) & (y1 > y0)
        found = {name: op.Compress(values, is_kept, axis=0) for name, values in own.items()}
        return self.objects(graph, found, info) | {
            TRUNCATED: _is_full(own["scores"], thresholds.min())
        }

    def objects(self, graph: Graph, found: Values, info: DetectorInfo) -> Values:
        """`found` has the model's outputs for them, and their `frames`: boxes before clipping."""
        return {
            "boxes.name": names_of(graph, info)[found["classes"]],
            "boxes.score": found["scores"],
            "boxes.box": found["boxes"],
        }


def _is_full(scores: Value, least: float) -> Value:
    is_crowded = op.ReduceMean((scores >= least).to(np.float32), keepdims=0) >= CROWDED
    lowest = op.ReduceMin(op.Where(scores > 0, scores, 1.0), keepdims=0)
    return is_crowded & (lowest >= NEARLY_SURE * least)


PART = BoxPackage()
