"""The loop of labelling more samples, and training again."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paddleline.cli.predict import BundlePath, PredictionRun
from paddleline.cli.reading import Root
from paddleline.console import console
from paddleline.errors import UserError

Workspace = Annotated[Path, Option(help="The workspace.")]


def suggest(
    bundle: BundlePath,
    data: Annotated[
        list[Path], Argument(help="Unlabelled files, folders of them, a table or lines of text.")
    ],
    out: Annotated[Path, Option(help="The folder for them.")],
    count: Annotated[int, Option(min=1, max=10_000, help="How many to choose.")] = 100,
    label_studio: Annotated[
        bool, Option("--label-studio", help="Also write them as tasks for Label Studio.")
    ] = False,
    column: Annotated[
        str | None, Option(help="Of a table: the one with the samples. A pair's two are a,b.")
    ] = None,
) -> None:
    """Choose the samples that are most worth labelling, and write them with the model's labels."""
    from paddleline.deploy.tables import TableRow
    from paddleline.labelling.studio import INTERFACE_FILE, TASKS_FILE, write_tasks
    from paddleline.labelling.suggest import suggested

    run = PredictionRun(bundle, data, None, column=column)
    part, info = run.predictor.part, run.predictor.info
    if getattr(info, "embedding", None) is not None:
        raise UserError(f"{bundle} gives embeddings, so it has no labels to suggest.")
    if label_studio and not part.studio_control:
        raise UserError(f"--label-studio does not apply to a model for {info.task}.")
    samples = [own.sample if isinstance(own, TableRow) else own for own in run.samples]
    labelled = suggested(run.predictor, bundle, samples, count)
    part.write_prelabels(out, labelled, info)
    console.print(
        f"{len(labelled):,} {info.preprocessing.noun}s are in {out}, with the model's labels."
    )
    if label_studio:
        write_tasks(out, labelled, info)
        console.print(
            f"In Label Studio, use {INTERFACE_FILE} as the interface, and import {TASKS_FILE}."
        )
    console.print("Correct them. `paddleline add` then adds them to a workspace.")


def add(
    path: Annotated[Path, Argument(help="A folder, archive or label file, as `check` reads it.")],
    root: Root = None,
    workspace: Workspace = Path(),
) -> None:
    """Copy more labelled samples into a workspace. They may be in another format than its data."""
    from paddleline.workspace.adding import add_batch

    batch = add_batch(workspace, path, root)
    console.print(f"They are in {batch}. Next: paddleline retrain, or snakemake --cores 8")


def retrain(
    workspace: Workspace = Path(),
    minutes: Annotated[float | None, Option(min=0.1, help="How long training may take.")] = None,
) -> None:
    """Carry on from the recommended model, on the data as it is now, without a new search."""
    from paddleline.workspace.retraining import prepare_retraining
    from paddleline.workspace.run import run_graph

    prepare_retraining(workspace, minutes)
    run_graph(workspace)
