"""Messages and progress go to `console`, on stderr, which leaves stdout to `output`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from time import monotonic
from typing import Any

from rich.console import Console
from rich.text import Text

from paddleline.terminal import escaped

SECONDS_BETWEEN_LOG_LINES = 10
BAR_WIDTH = 20


class _EscapingConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(escaped(text), **options)


# Messages quote users' file and class names, which must not be read as markup.
_plain = partial(_EscapingConsole, markup=False, emoji=False, highlight=False, soft_wrap=True)
console = _plain(stderr=True)
output = _plain()


def warn(message: str) -> None:
    console.print(f"warning: {message}", style="yellow")


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[..., None]]:
    """Yield a function to call after each of `total` steps, or with those `skipped` at first."""
    if console.is_terminal:
        from rich.progress import Progress  # slow to import

        with Progress(
            console=console, transient=True, redirect_stdout=False, refresh_per_second=2
        ) as bar:
            task = bar.add_task(title, total=total)
            yield (
                lambda skipped=0: (
                    bar.reset(task, completed=skipped) if skipped else bar.advance(task)
                )
            )
        return

    # A pipe or a CI log cannot redraw a line, so it gets a new one now and then.
    done = first = 0
    printed = started = monotonic()

    def advance(skipped: int = 0) -> None:
        nonlocal done, first, printed
        done += skipped or 1
        first += skipped
        now = monotonic()
        if now - printed >= SECONDS_BETWEEN_LOG_LINES and not skipped:
            printed = now
            left = timedelta(seconds=round((now - started) / (done - first) * (total - done)))
            filled = "#" * (BAR_WIDTH * done // total)
            console.print(f"{title} [{filled:-<{BAR_WIDTH}}] {done / total:4.0%}, {left} left")

    yield advance
