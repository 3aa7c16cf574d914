"""`python -m paddleline.deploy.paddle_tensorrt BUNDLE STEM` builds an engine on the first GPU."""

import sys
from pathlib import Path

from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.runtimes import TENSORRT_BATCHES
from paddleline.models.info import PADDLE_FILES


def convert(bundle: Path, stem: Path) -> None:
    from paddle.tensorrt import export

    rules = open_bundle(bundle).model.preprocessing
    if any(spec.is_ragged for spec in rules.inputs().values()):
        sys.exit("Its inputs vary in length. Use onnxruntime-tensorrt.")
    batches = [rules.example_inputs(count) for count in TENSORRT_BATCHES.values()]
    inputs = [
        export.Input(warmup_data=tuple(batch[name] for batch in batches), name=name)
        for name in rules.inputs()
    ]
    config = export.TensorRTConfig(inputs, save_model_dir=str(stem))
    export.convert(str((bundle / PADDLE_FILES[0]).with_suffix("")), config)


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
