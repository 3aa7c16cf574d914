from typing import Annotated

from typer import Option

from paddleline.quiet import quiet_imports


def join(
    once: Annotated[bool, Option("--once", help="Stop after one stage's training.")] = False,
) -> None:
    """Lend this host to the runs of the shared workspace that it is started in (train.hosts)."""
    with quiet_imports():
        from paddleline.training import launch

    launch.join()
    while not once:
        launch.join()
