"""Runs a command in a pseudo-terminal, and shows what a person would have seen."""

import os
import pty
import subprocess
import termios
from contextlib import suppress
from typing import NamedTuple

import pyte
from samples import environment

COLUMNS = 80


class Session(NamedTuple):
    status: int
    written: str  # with every redraw
    lines: list[str]  # on the screen at the end


def in_a_terminal(*command, cwd=None, on_output=lambda process, written: None):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, COLUMNS))
    with subprocess.Popen(
        list(map(str, command)), cwd=cwd, env=environment(TERM="xterm-256color"),
        stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True,
    ) as process:  # fmt: skip
        os.close(terminal)
        written = b""
        with suppress(OSError):  # the terminal has closed
            while more := os.read(reader, 65536):
                written += more
                on_output(process, written)
    os.close(reader)
    screen = pyte.Screen(COLUMNS, 1000)
    pyte.ByteStream(screen).feed(written)
    lines = "\n".join(line.rstrip() for line in screen.display).strip().splitlines()
    return Session(process.returncode, written.decode(), lines)
