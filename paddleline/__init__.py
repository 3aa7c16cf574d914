"""From labelled data to the most accurate model that fits a latency or size budget."""

import os
from typing import TYPE_CHECKING

from paddleline import moved

if TYPE_CHECKING:
    from paddleline.deploy.predictor import Predictor

# These libraries report usage unless told otherwise before they are imported.
for _switch in (
    "DVC_NO_ANALYTICS",
    "HF_HUB_DISABLE_TELEMETRY",
    "OPENVINO_TELEMETRY_OPTOUT",
    "ORT_DISABLE_TELEMETRY",
):
    os.environ.setdefault(_switch, "1")
moved.install()


def load(
    bundle: str | os.PathLike[str],
    threads: int | None = None,
    runtime: str = "onnxruntime",
    gpu: int = 0,
) -> "Predictor":
    """Open an exported bundle for prediction, on all cores unless `threads` says otherwise."""
    from paddleline.deploy.predictor import Predictor

    return Predictor(bundle, threads, runtime, gpu)
