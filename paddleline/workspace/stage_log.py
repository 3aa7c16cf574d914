"""A stage's log, and messages that say what to do after the accidents of a long run."""

import errno
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from paddleline.console import console, keep_status_in, plain_console, set_status
from paddleline.errors import UserError
from paddleline.workspace.board import Board, log_file, status_file

VERBOSE = "PADDLELINE_VERBOSE"  # set by a user who wants all output, and no board
WATCHED = "PADDLELINE_WATCHED"  # set by Snakemake, which has the board and has opened the log

_CARRY_ON = "Finished stages are kept, and training carries on from its last checkpoint."
_NEARLY_FULL = 2**20  # bytes


def is_verbose() -> bool:
    return os.environ.get(VERBOSE, "0") not in ("", "0")


@contextmanager
def logged(stage: str, last_words: Path | None) -> Iterator[None]:
    """`last_words` is a file that the stage writes, to be shown when it has ended."""
    if os.environ.get(WATCHED):
        with _reporting(stage):
            yield
        return
    terminal: Console = console
    if is_verbose():
        yield
    else:
        terminal = _divert_output(log_file(stage))
        with _on_a_board(stage, terminal), _reporting(stage):
            yield
    if last_words:
        show_file(last_words, terminal)


def show_file(file: Path, terminal: Console) -> None:
    terminal.print(file.read_text(encoding="utf-8"), end="")


@contextmanager
def _reporting(stage: str) -> Iterator[None]:
    keep_status_in(status_file(stage))
    try:
        yield
    except UserError as error:
        console.print(f"error: {error}")
        set_status(error=str(error))
        sys.exit(1)
    except Exception as error:
        traceback.print_exc()
        set_status(error=traceback.format_exception_only(error)[0].strip()[:1000])
        sys.exit(1)
    set_status(ended=time.time())


@contextmanager
def _on_a_board(stage: str, terminal: Console) -> Iterator[None]:
    board = Board(terminal)
    board.start(stage)
    try:
        yield
    except BaseException:
        board.fail(stage)
        raise
    else:
        board.finish(stage)
    finally:
        board.close()


def _divert_output(log: Path) -> Console:
    """By descriptor, which also catches native libraries and child processes."""
    terminal = open(os.dup(2), "w", errors="backslashreplace")  # noqa: SIM115 (until the exit)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    console.no_color = True
    return plain_console(file=terminal)


@contextmanager
def explained(stage: str) -> Iterator[None]:
    interrupts = []

    def note_and_raise(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, note_and_raise)
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if interrupts:  # within a backward pass, Paddle turns it into an OSError
            raise UserError(f"{stage} was interrupted. Run again. {_CARRY_ON}") from None
        # Libraries report a failed write in many ways, and some only by a truncated file.
        places = Path.cwd(), Path(tempfile.gettempdir())
        full = [place for place in places if shutil.disk_usage(place).free < _NEARLY_FULL]
        if not full and getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
            raise
        # Python may have cut its bytecode short, and would fail on that in every later run.
        for code in ("paddleline", "stages"):
            for cached in list(Path(code).rglob("__pycache__")):
                shutil.rmtree(cached, ignore_errors=True)
        raise UserError(
            f"The disk of {(full or places)[0]} is full, so {stage} stopped. Free some space "
            f"(`dvc gc --workspace` drops older results), and run again. {_CARRY_ON}"
        ) from None
