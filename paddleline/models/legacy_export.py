"""`python -m paddleline.models.legacy_export MODEL_DIR STEM` writes the network for Paddle Lite."""

import sys
from pathlib import Path

import paddle

from paddleline.data.tensors import unstack
from paddleline.models.storage import load_model
from paddleline.models.tracing import traced

if __name__ == "__main__":
    model = load_model(Path(sys.argv[1]))
    model.eval()
    rules = model.info.preprocessing
    (sample,) = unstack(rules.example_inputs(1))
    specs = [
        paddle.static.InputSpec([1, *values.shape], values.dtype.name, name)
        for name, values in rules.normalized(sample).items()
    ]
    paddle.jit.save(traced(model.network, specs), sys.argv[2])
