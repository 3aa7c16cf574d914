"""Shows a run to a person: a line for each stage, with a bar while it works."""

import re
from collections.abc import Iterator
from pathlib import Path
from threading import Event, RLock, Thread
from time import monotonic

from rich.console import Console
from rich.live import Live
from rich.text import Text

from paddleline.console import LOGS, SECONDS_BETWEEN_REDRAWS, Status, clock
from paddleline.terminal import escaped

NAME_WIDTH = 22
MOST_WARNINGS = 3  # of one stage
LINES_FROM_LOG = 6
SECONDS_BETWEEN_PIPED_LINES = 30


def log_file(stage: str) -> Path:
    return LOGS / f"{file_stem(stage)}.log"


def status_file(stage: str) -> Path:
    return LOGS / f"{file_stem(stage)}.json"


def file_stem(stage: str) -> str:
    return re.sub(r"[^\w@.-]", "_", stage)


class Board:
    def __init__(self, console: Console, name_width: int = NAME_WIDTH) -> None:
        self._name_width = name_width
        self._console = console
        self._live = Live(
            console=console,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._started: dict[str, float] = {}  # of the running stages
        self._warnings_seen: dict[str, int] = {}
        self._printed = monotonic()
        self._lock = RLock()
        self._closed = Event()
        self.count = ""  # how far the whole run has come, as 3/20
        LOGS.mkdir(parents=True, exist_ok=True)
        if console.is_interactive:
            self._live.start()
        Thread(target=self._keep_drawing, daemon=True).start()

    @property
    def running(self) -> list[str]:
        return list(self._started)

    def start(self, stage: str) -> None:
        with self._lock:
            status_file(stage).unlink(missing_ok=True)
            self._started[stage] = monotonic()
            self._warnings_seen[stage] = 0

    def finish(self, stage: str) -> None:
        """A stage that left no status never ran: DVC had its results."""
        with self._lock:
            status = Status.read(status_file(stage))
            self._end(stage, "done" if status else "cached", status or Status())

    def fail(self, stage: str) -> None:
        with self._lock:
            status = Status.read(status_file(stage)) or Status()
            self._end(stage, "failed", Status(warnings=status.warnings))
            self._console.print(f"error: {status.error or _end_of_log(stage)}", style="red")
            self._console.print(f"The log: {log_file(stage)}")

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._live.stop()

    def _end(self, stage: str, outcome: str, status: Status) -> None:
        self._show_warnings(stage, status)
        line = self._line(outcome, stage, status.headline)
        del self._started[stage]
        self._live.update(self._picture())
        self._console.print(line, style="red" if outcome == "failed" else None)

    def _keep_drawing(self) -> None:
        while not self._closed.wait(SECONDS_BETWEEN_REDRAWS):
            with self._lock:
                if not self._closed.is_set():
                    self._draw()

    def _draw(self) -> None:
        for stage, status in self._statuses():
            self._show_warnings(stage, status)
        picture = self._picture()
        if self._console.is_interactive:
            if picture != self._live.renderable:
                self._live.update(picture, refresh=True)
        elif monotonic() - self._printed >= SECONDS_BETWEEN_PIPED_LINES:
            self._printed = monotonic()
            for stage, status in self._statuses():
                if status.progress:
                    self._console.print(self._line("", stage, status.progress))

    def _picture(self) -> Text:
        """One line, even where stages run side by side, so that a redraw never scrolls."""
        running = sorted(self._statuses(), key=lambda item: not item[1].progress)
        if not running:
            return Text()
        (stage, status), *others = running
        elapsed = clock(monotonic() - self._started[stage])
        # Without columns, so that the time left fits a narrow terminal.
        text = f"{self.count} {stage} {elapsed}  {status.progress or status.headline}".strip()
        if others:
            text += f"  (and {', '.join(name for name, _ in others)})"
        return Text(escaped(text), no_wrap=True, overflow="ellipsis")

    def _statuses(self) -> Iterator[tuple[str, Status]]:
        return ((stage, Status.read(status_file(stage)) or Status()) for stage in self._started)

    def _line(self, outcome: str, stage: str, text: str) -> str:
        elapsed = clock(monotonic() - self._started[stage])
        return f"{outcome:6} {stage:{self._name_width}} {elapsed}  {text}".rstrip()

    def _show_warnings(self, stage: str, status: Status) -> None:
        texts = [*status.warnings[:MOST_WARNINGS], f"more warnings are in {log_file(stage)}"]
        for text in texts[self._warnings_seen[stage] : len(status.warnings)]:
            self._console.print(f"warning: {stage}: {text}", style="yellow")
        self._warnings_seen[stage] = len(status.warnings)


def _end_of_log(stage: str) -> str:
    """For a stage that was killed, or that DVC would not start."""
    log = log_file(stage)
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return "\n".join(lines[-LINES_FROM_LOG:]) or f"{stage} did not start. See .snakemake/log."
