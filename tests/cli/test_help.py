import re
from importlib.metadata import version

from samples import run
from typer.main import get_command
from typer.testing import CliRunner

import paddleline
from paddleline.cli.app import app


def test_the_version_is_the_installed_one():
    assert paddleline.__version__ == version("paddleline")
    assert run("paddleline", "--version").stdout == f"paddleline {version('paddleline')}\n"


def test_help_shows_no_python_types():
    for command in ([], *([name] for name in get_command(app).commands)):
        text = CliRunner().invoke(app, [*command, "--help"]).output
        assert "--help" in text
        assert not re.findall(r"<[a-z]\S*|list\[", text), command
