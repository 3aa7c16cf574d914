"""Messages and progress go to `console`, on stderr, which leaves stdout to `output`.

A stage's stderr is a log. What a user should see of it also goes into its `status`.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from paddleline.terminal import escaped

SECONDS_BETWEEN_LOG_LINES = 10
SECONDS_BETWEEN_REDRAWS = 0.25
BAR_WIDTH = 15
LOGS = Path(".paddleline/logs")


class _EscapingConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(escaped(text), **options)


# Messages quote users' file and class names, which must not be read as markup.
plain_console = partial(
    _EscapingConsole, markup=False, emoji=False, highlight=False, soft_wrap=True
)
console = plain_console(stderr=True)
output = plain_console()


@dataclass
class Status:
    """Where a stage stands. It passes through a file, so any host may show it."""

    progress: str = ""
    headline: str = ""
    warnings: list[str] = field(default_factory=list)
    error: str = ""
    started: float = field(default_factory=time.time)
    ended: float | None = None

    @classmethod
    def read(cls, file: Path) -> Self | None:
        try:
            return cls(**json.loads(file.read_bytes()))
        except FileNotFoundError:
            return None

    def write(self, file: Path) -> None:
        draft = file.with_name(f"{file.name}.new")
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(file)


_status = Status()
_status_file: Path | None = None


def keep_status_in(file: Path) -> None:
    global _status_file
    _status_file = file
    set_status()


def set_status(**changes: Any) -> None:
    vars(_status).update(changes)
    if _status_file:
        _status.write(_status_file)


def warn(message: str) -> None:
    console.print(f"warning: {message}", style="yellow")
    if _status_file:
        set_status(warnings=[*_status.warnings, message])


def headline(message: str) -> None:
    """Say what the stage has achieved. The last such message stands beside its name."""
    console.print(message)
    set_status(headline=message)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """Yield a function to call after each of `total` steps, or with those `skipped` at first."""
    with _display() as show:
        done = first = 0
        shown = started = monotonic()

        def advance(skipped: int = 0) -> None:
            nonlocal done, first, shown
            done += skipped or 1
            first += skipped
            now = monotonic()
            if now - shown >= SECONDS_BETWEEN_REDRAWS and not skipped:
                shown = now
                seconds_left = (now - started) / (done - first) * (total - done)
                show(_bar(title, done / total, seconds_left))

        yield advance


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")


def _bar(title: str, share: float, seconds_left: float) -> str:
    filled = "#" * int(BAR_WIDTH * share)
    return f"{title} [{filled:-<{BAR_WIDTH}}] {share:4.0%}, {clock(seconds_left)} left"


@contextmanager
def _display() -> Iterator[Callable[[str], None]]:
    if console.is_terminal:
        from rich.live import Live

        with Live(
            console=console, transient=True, redirect_stdout=False, auto_refresh=False
        ) as live:
            yield lambda bar: live.update(bar, refresh=True)
        return

    # A pipe or a log cannot redraw a line, so it gets a new one now and then.
    printed = monotonic()

    def show(bar: str) -> None:
        nonlocal printed
        set_status(progress=bar)
        if monotonic() - printed >= SECONDS_BETWEEN_LOG_LINES:
            printed = monotonic()
            console.print(bar)

    yield show
    set_status(progress="")
