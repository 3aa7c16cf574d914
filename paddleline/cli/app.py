"""The `paddleline` command. Each subcommand imports its work when called, to start quickly."""

import sys
from collections.abc import Iterable
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

import paddleline
from paddleline.cli import (
    benchmark,
    check,
    labelling,
    machine,
    package,
    predict,
    scoring,
    serve,
    track,
    workspace,
)
from paddleline.config.tasks import has_module, load_part, task_folders
from paddleline.errors import exit_on_user_error
from paddleline.extras import naming_extras

_WORDS = {"bool": "", "int": "N", "float": "NUMBER", "path": "PATH", "str": "TEXT"}


class _PlainTypes:
    def get_params(self, ctx: Any) -> list[Any]:
        params: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            word = _word_for(param, ctx)
            param.display_type_rich = lambda ctx, word=word: word
        return params


class PlainCommand(_PlainTypes, TyperCommand):
    pass


class PlainGroup(_PlainTypes, TyperGroup):
    pass


def _word_for(param: Any, ctx: Any) -> str:
    if not isinstance(param, TyperOption):  # an argument's name says it
        return ""
    shown = param.metavar or param.display_type(ctx)
    kind = shown.lower().strip("<>]").removeprefix("list[").removesuffix(" range")
    return _WORDS.get(kind, shown.strip("<>"))


app = typer.Typer(
    help="From labelled data to the most accurate model that fits a latency or size budget.",
    cls=PlainGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_COMMANDS = (
    workspace.init,
    workspace.sync,
    workspace.kit,
    machine.doctor,
    check.check,
    machine.join,
    scoring.evaluate,
    scoring.compare,
    benchmark.benchmark,
    track.track,
    predict.predict,
    serve.serve,
    package.package,
    labelling.suggest,
    labelling.add,
    labelling.retrain,
)
for command in _COMMANDS:
    app.command(cls=PlainCommand)(command)
for task in task_folders():
    for command in load_part(task, "commands", Iterable) if has_module(task, "commands") else ():
        app.command(cls=PlainCommand)(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"paddleline {paddleline.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Typer takes the options that precede a command from here."""


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the locale lacks must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_on_user_error(), naming_extras("".join(sys.argv[1:2])):
        app()
