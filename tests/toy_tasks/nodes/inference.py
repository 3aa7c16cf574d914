import shutil

from paddleline.tasks.nodes.data import GRAPH_FILE, Graph
from paddleline.tasks.signals.inference import bytes_of

from paddleline.deploy.part import Encoded, InferencePart


class Inference(InferencePart):
    def __init__(self, graph=None):
        self._graph = graph

    def add_files(self, bundle, info, formats, val):
        shutil.copyfile(val.graph_file, bundle / GRAPH_FILE)

    def for_bundle(self, folder, bundle):
        return Inference(Graph(bundle.intact(folder, GRAPH_FILE)))

    def encode(self, sample, info, limit=None):
        return Encoded(self._graph.around(bytes_of(sample)))

    def decode(self, outputs, contexts, info, top):
        return [{"answer": best} for best in outputs["logits"].argmax(1).tolist()]


PART = Inference()
