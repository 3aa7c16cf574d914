"""The commands that concern this machine: checking it, and lending it to a training run."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Exit, Option

from paddleline.console import console, output
from paddleline.errors import UserError
from paddleline.quiet import quiet_imports

if TYPE_CHECKING:
    from paddleline.workspace.device_check import Outcome


def doctor(
    gpu: Annotated[
        bool,
        Option(
            "--gpu",
            help="Also train, export and run every task on the GPUs, or on two CPU processes.",
        ),
    ] = False,
    task: Annotated[list[str] | None, Option(help="With --gpu, try only this task.")] = None,
) -> None:
    """Report devices, runtimes and the workspace's health. Exits 1 if something needs fixing."""
    from paddleline.workspace.checkup import checkup

    findings = list(checkup())
    table = Table.grid(padding=(0, 2))
    for topic, text, is_fault in findings:
        table.add_row("fix" if is_fault else "ok", topic, text, style="red" if is_fault else None)
    output.print(table, soft_wrap=False)
    outcomes = _try_devices(task) if gpu or task else []
    if outcomes:
        output.print("\n".join(_as_markdown(outcomes)))
    has_fault = any(own.is_fault for own in findings) or any(own.fault for own in outcomes)
    raise Exit(int(has_fault))


def _try_devices(tasks: Sequence[str] | None) -> list["Outcome"]:
    with quiet_imports():
        from paddleline.workspace.device_check import Outcome, check_task
        from paddleline.workspace.trial import tasks_with_trials

    known = tasks_with_trials()
    for unknown in set(tasks or ()) - set(known):
        raise UserError(f"--task {unknown}: choose from {', '.join(known)}.")
    outcomes: list[Outcome] = []
    console.quiet = True
    for number, task in enumerate(tasks or known, 1):
        with output.status(f"Trying {task}, {number} of {len(tasks or known)}"):
            try:
                outcomes.extend(check_task(task))
            except Exception as error:  # such as the lack of a library that only this task needs
                outcomes.append(Outcome(task, "starting", fault=str(error)))
    console.quiet = False
    return outcomes


def _as_markdown(outcomes: list["Outcome"]) -> Iterator[str]:
    """So that it can be pasted into a bug report."""
    import paddle

    yield f"\nPaddleline {version('paddleline')}, Paddle {paddle.__version__}\n"
    rows = [("Task", "Check", "Result", "Differs from the CPU", "Samples/s")]
    for task, check, error, speed, fault in outcomes:
        figures = "" if error is None else f"{error:.1g}", f"{speed:,.0f}" if speed else ""
        rows.append((task, check, "FAILED" if fault else "ok", *figures))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        yield f"| {' | '.join(map(str.ljust, row, widths))} |"
    yield from (f"\n{own.task}, {own.check}: {own.fault}" for own in outcomes if own.fault)


def join(
    once: Annotated[bool, Option("--once", help="Stop after one stage's training.")] = False,
) -> None:
    """Lend this host to the runs of the shared workspace that it is started in (train.hosts)."""
    with quiet_imports():
        from paddleline.training import launch

    launch.join()
    while not once:
        launch.join()
