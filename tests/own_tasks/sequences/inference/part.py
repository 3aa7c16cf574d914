from pathlib import Path

import numpy as np
from paddleline.tasks.sequences.data.part import digits_in

from paddleline.deploy.part import Encoded, InferencePart


class Inference(InferencePart):
    example_file = "digits.seq"

    def encode(self, sample, info, limit=None):
        if not isinstance(sample, np.ndarray):
            sample = digits_in(sample if isinstance(sample, bytes) else Path(sample).read_bytes())
        return Encoded(info.preprocessing.padded(sample), context=len(sample))

    def decode(self, outputs, contexts, info, top):
        rows = zip(outputs["logits"].argmax(1), outputs["mean"][:, 0], contexts, strict=True)
        return [
            {"class": info.classes[best], "mean": 10 * float(mean), "length": length}
            for best, mean, length in rows
        ]


PART = Inference()
