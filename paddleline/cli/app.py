"""The `paddleline` command. Each subcommand imports its work when called, to start quickly."""

import sys
from io import TextIOWrapper

import typer

from paddleline.cli import (
    check,
    doctor,
    import_config,
    join,
    models,
    predict,
    serve,
    speed,
    workspace,
)
from paddleline.errors import exit_on_user_error

app = typer.Typer(
    help="From labelled images to the smallest, fastest classifier that keeps its accuracy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    workspace.init,
    workspace.sync,
    doctor.doctor,
    check.check,
    models.models,
    import_config.import_config,
    join.join,
    predict.predict,
    predict.index,
    predict.search,
    serve.serve,
    speed.speed,
):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the locale lacks must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_on_user_error():
        app()
