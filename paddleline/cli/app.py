"""The `paddleline` command. Each subcommand imports its work when called, to start quickly."""

import sys
from io import TextIOWrapper

import typer

from paddleline.cli import check, doctor, join, predict, serve, workspace
from paddleline.config.tasks import has_module, load_part, task_folders
from paddleline.errors import exit_on_user_error

app = typer.Typer(
    help="From labelled data to the most accurate model that fits a latency or size budget.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_COMMANDS = (
    workspace.init,
    workspace.sync,
    doctor.doctor,
    check.check,
    join.join,
    predict.predict,
    serve.serve,
)
for command in _COMMANDS:
    app.command()(command)
for task in task_folders():
    for command in load_part(task, "commands") if has_module(task, "commands") else ():
        app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the locale lacks must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_on_user_error():
        app()
