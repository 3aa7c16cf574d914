from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paddleline.console import console
from paddleline.errors import UserError


def track(
    workspace: Annotated[Path, Argument(help="One whose pipeline has run.")] = Path(),
    tensorboard: Annotated[Path | None, Option(help="TensorBoard's --logdir.")] = None,
    mlflow: Annotated[
        str | None, Option(metavar="URI", help="A server's address, or as in sqlite:///mlflow.db.")
    ] = None,
    name: Annotated[str | None, Option(help="Of the run. By default, the time.")] = None,
) -> None:
    """Send the last run's curves, figures and verdict to TensorBoard or MLflow."""
    if not tensorboard and not mlflow:
        raise UserError("Say where to, with --tensorboard or --mlflow.")
    from paddleline.report.trackers import TrackedRun, to_mlflow, to_tensorboard
    from paddleline.workspace.documents import read_document
    from paddleline.workspace.recipes import flattened

    run = TrackedRun(workspace / "results")
    name = name or f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    if tensorboard:
        console.print(f"TensorBoard's files are in {to_tensorboard(run, tensorboard, name)}.")
    if mlflow:
        params = dict(flattened(read_document(workspace / "params.yaml")))
        experiment = workspace.resolve().name
        id_ = to_mlflow(run, mlflow, experiment, name, params)
        console.print(f"MLflow has the run {id_}, in the experiment {experiment}.")
