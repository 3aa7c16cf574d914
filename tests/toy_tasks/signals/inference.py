from pathlib import Path

from paddleline.deploy.part import Encoded, InferencePart


def bytes_of(sample):
    return sample if isinstance(sample, bytes) else Path(sample).read_bytes()


class Inference(InferencePart):
    def encode(self, sample, info, limit=None):
        return Encoded(info.preprocessing.encoded(bytes_of(sample)))

    def decode(self, outputs, contexts, info, top):
        return [{"answer": row} for row in outputs[info.outputs[0]].tolist()]


PART = Inference()
