"""Sends a finished run's curves and verdict to TensorBoard or MLflow."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from paddleline.config.branches import INT8_SUFFIX
from paddleline.config.stored import read_json
from paddleline.errors import UserError
from paddleline.report.results import Results

_FIGURES = ("latency_ms", "speedup", "size_bytes", "macs")


class Point(NamedTuple):
    name: str
    value: float
    step: int = 0


class TrackedRun:
    def __init__(self, results: Path) -> None:
        self.report = results / "report"
        if not (self.report / "verdict.txt").exists():
            raise UserError(f"{results} has no report yet. Run the pipeline first.")
        self._results = Results(results)
        self.summary = read_json(self.report / "summary.json")
        self.verdict = (self.report / "verdict.txt").read_text("utf-8")

    def points(self) -> Iterator[Point]:
        """Named by variant, as in `base/val/top1`. The recommended one's figures have no prefix."""
        metric, variants = self.summary["metric"], self.summary["variants"]
        for name in dict.fromkeys(own.removesuffix(INT8_SUFFIX) for own in variants):
            for title, by_epoch in self._results.curves(name, metric).items():
                own = f"{name}/{title.replace(' ', '/')}"
                yield from (Point(own, value, epoch) for epoch, value in by_epoch.items())
        for name, row in variants.items():
            for key in (metric, f"val_{metric}", *_FIGURES):
                yield Point(f"{name}/{key}", row[key])
                if name == self.summary["recommended"]:
                    yield Point(key, row[key])


def to_tensorboard(run: TrackedRun, folder: Path, name: str) -> Path:
    from tensorboardX import SummaryWriter

    own = folder / name
    if any(own.glob("events.out.*")):
        raise UserError(
            f"{own} has a run already, and the two would be mixed. Give another --name."
        )
    with SummaryWriter(str(own)) as writer:
        for point in run.points():
            writer.add_scalar(*point)
        writer.add_text("verdict", re.sub(r"(?m)^", "    ", run.verdict))  # so it is no Markdown
    return own


def to_mlflow(
    run: TrackedRun, uri: str, experiment: str, name: str, params: Mapping[str, Any]
) -> str:
    """Return the run's id. The report is its artifact."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault(
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2"
    )  # or a wrong address takes minutes
    from mlflow import MlflowClient, MlflowException
    from mlflow.entities import Metric, Param

    now = round(1000 * time.time())
    metrics = [Metric(own.name, own.value, now, own.step) for own in run.points()]
    try:
        client = MlflowClient(uri)
        known = client.get_experiment_by_name(experiment)
        home = known.experiment_id if known else client.create_experiment(experiment)
        tags = {"recommended": str(run.summary["recommended"]), "task": run.summary["task"]}
        id_ = str(client.create_run(home, tags=tags, run_name=name).info.run_id)
        client.log_batch(id_, metrics, [Param(key, str(own)) for key, own in params.items()])
        client.log_artifacts(id_, str(run.report), "report")
        client.set_terminated(id_)
    except MlflowException as error:
        raise UserError(f"MLflow did not take the run: {error.message}") from None
    return id_
