"""A video classifier as one ONNX file, which takes a clip's chosen frames at any size."""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.classifiers.answer_graph import LabelPackage
from paddleline.deploy.standalone import Values
from paddleline.models.graph_builder import Graph, Value, op
from paddleline.tasks.video.data.part import VideoClassifierInfo, decoding_of
from paddleline.vision.images.resize_graph import evaluation_views, size_of
from paddleline.vision.package import DECODERS


class ClipPackage(LabelPackage):
    client = Path(__file__).with_name("client.py")
    libraries = (*DECODERS, "av")

    def model_inputs(self, graph: Graph, info: VideoClassifierInfo) -> Values:
        rules = info.preprocessing
        frames = graph.input("frames", np.uint8, [rules.frames, "height", "width", 3])

        def view(number: Value) -> list[Value]:
            return [evaluation_views(frames[number : number + 1], size_of(frames), rules)[0]]

        (views,) = graph.loop(graph.value(rules.frames), view)
        return {"frames": op.Unsqueeze(views, [0])}

    def metadata(self, info: VideoClassifierInfo) -> dict[str, Any]:
        rules = info.preprocessing
        return {"places": rules.chosen_places().tolist(), "decoding": decoding_of(rules)}


PART = ClipPackage()
