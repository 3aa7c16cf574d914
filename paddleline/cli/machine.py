"""The commands that concern this machine: checking it, and lending it to a training run."""

from typing import Annotated

from rich.table import Table
from typer import Exit, Option

from paddleline.console import output
from paddleline.quiet import quiet_imports


def doctor(
    gpu: Annotated[
        bool,
        Option(
            "--gpu",
            help="Also train, export and run a tiny model on every GPU, or on two CPU processes.",
        ),
    ] = False,
) -> None:
    """Report devices, runtimes and the workspace's health. Exits 1 if something needs fixing."""
    from paddleline.workspace.checkup import checkup

    findings = list(checkup())
    if gpu:
        with quiet_imports():
            from paddleline.workspace.device_check import device_check
        with output.status("Trying each device, for about a minute"):
            findings += device_check()
    table = Table.grid(padding=(0, 2))
    for topic, text, is_fault in findings:
        table.add_row("fix" if is_fault else "ok", topic, text, style="red" if is_fault else None)
    output.print(table, soft_wrap=False)
    raise Exit(int(any(finding.is_fault for finding in findings)))


def join(
    once: Annotated[bool, Option("--once", help="Stop after one stage's training.")] = False,
) -> None:
    """Lend this host to the runs of the shared workspace that it is started in (train.hosts)."""
    with quiet_imports():
        from paddleline.training import launch

    launch.join()
    while not once:
        launch.join()
