"""What the `package` parts of all tasks with images share."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx

from paddleline.deploy.standalone import PackagePart, Values
from paddleline.models.graph_builder import Graph, Value, op
from paddleline.vision.images.resize_graph import evaluation_views, resized_size

DECODERS = ("opencv-python-headless", "pillow", "pi-heif")


class PhotoPackage(PackagePart):
    client = Path(__file__).with_name("client.py")
    libraries = DECODERS
    takes_photos = True

    def resized_size(self, size: Value, rules: Any) -> Value:
        return resized_size(size, rules)

    def model_inputs(self, graph: Graph, info: Any) -> Values:
        return {"images": evaluation_views(photos_in(graph), size_in(graph), info.preprocessing)}

    def further_graphs(self, info: Any) -> dict[str, onnx.ModelProto]:
        """Tells a JPEG's decoder how small an image may come out."""
        graph = Graph()
        wanted = self.resized_size(size_in(graph), info.preprocessing).to(np.int64)
        return {"resized_size.onnx": graph.model({"resized": wanted}, {"resized": [2]})}


def photos_in(graph: Graph) -> Value:
    """As a batch of one."""
    return op.Unsqueeze(graph.input("photo", np.uint8, ["height", "width", 3]), [0])


def size_in(graph: Graph) -> Value:
    """The upright original's height and width. The photo may have been halved since."""
    return graph.input("size", np.int64, [2]).to(np.float32)
