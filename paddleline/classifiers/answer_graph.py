"""From logits to named, calibrated labels, in ONNX."""

import numpy as np

from paddleline.classifiers.data import DISTANCE, EVEN_ODDS, ClassInfo
from paddleline.deploy.standalone import PackagePart, Values, names_of
from paddleline.models.graph_builder import Graph, op


class LabelPackage(PackagePart):
    def answer(self, graph: Graph, outputs: Values, info: ClassInfo) -> Values:
        top = graph.input("top", np.int64, [1])
        logits = outputs["logits"][0]
        _, ranked = op.TopK(logits, [len(info.classes)])
        if info.is_multi_label:
            scores = op.Sigmoid(logits)
            ids = op.Compress(ranked, (scores >= (info.thresholds or EVEN_ODDS))[ranked])
        else:
            scores = op.Softmax(logits / info.temperature)
            ids = ranked[:top]
        answer = {"labels.name": names_of(graph, info)[ids], "labels.score": scores[ids]}
        doubts = []
        if info.unsure_below is not None:
            doubts.append(scores[ranked[:1]] < info.unsure_below)
        if info.scope:
            doubts.append(outputs[DISTANCE][0] > info.scope.farthest)
        return answer | ({"unsure": op.Concat(*doubts, axis=0).any()} if doubts else {})
