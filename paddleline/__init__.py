"""From labelled data to the most accurate model that fits a latency or size budget."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paddleline.deploy.tables import TablePredictor
    from paddleline.workspace.run import Run

__version__ = "0.1.0"

# These libraries report usage unless told otherwise before they are imported.
for _switch in (
    "DVC_NO_ANALYTICS",
    "HF_HUB_DISABLE_TELEMETRY",
    "OPENVINO_TELEMETRY_OPTOUT",
    "ORT_DISABLE_TELEMETRY",
):
    os.environ.setdefault(_switch, "1")


def load(
    bundle: str | os.PathLike[str],
    threads: int | None = None,
    runtime: str | None = None,
    gpu: int = 0,
) -> "TablePredictor":
    """Open an exported bundle. By default it runs on all cores, in the runtime that it records."""
    from paddleline.deploy.tables import TablePredictor

    return TablePredictor(bundle, threads, runtime, gpu)


def train(
    data: Any,
    workspace: str | os.PathLike[str],
    recipe: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> "Run":
    """Make or update the workspace, and run whatever of its graph is out of date.

    `data` is a path, a URL or a data frame. `settings` are keys of params.yaml, as in
    `{"train.epochs": 3}`.
    """
    from paddleline.extras import naming_extras

    with naming_extras("paddleline.train"):
        from paddleline.workspace.run import run_workspace

        return run_workspace(data, workspace, recipe, settings or {})
