"""An image classifier as one ONNX file."""

from typing import Any

from paddleline.classifiers.answer_graph import LabelPackage
from paddleline.deploy.standalone import Values
from paddleline.models.graph_builder import Graph, op
from paddleline.tasks.classification import RETRIEVAL
from paddleline.vision.package import PhotoPackage


class ClassifierPackage(PhotoPackage, LabelPackage):
    def answer(self, graph: Graph, outputs: Values, info: Any) -> Values:
        if info.task != RETRIEVAL:
            return super().answer(graph, outputs, info)
        vector = outputs["logits"][0]
        return {"labels": vector[:0], "embedding": vector / op.Max(op.ReduceL2(vector), 1e-12)}


PART = ClassifierPackage()
