"""`python -m paddleline.models.legacy_export MODEL_DIR STEM` writes the network for Paddle Lite."""

import sys
from pathlib import Path

import paddle

from paddleline.models.storage import load_model

if __name__ == "__main__":
    model = load_model(Path(sys.argv[1]))
    model.eval()
    size = model.info.preprocessing.size
    planes = paddle.static.InputSpec([1, 3, size, size], "float32", "planes")
    paddle.jit.save(paddle.jit.to_static(model.network, [planes], full_graph=True), sys.argv[2])
