"""Puts Snakemake's jobs on the board, in place of its own messages. Its log keeps those."""

import atexit
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger

from paddleline.console import console
from paddleline.workspace.board import Board
from paddleline.workspace.placement import visible_devices
from paddleline.workspace.stage_log import is_verbose, show_file
from workflow.jobs import Job


class Display(logging.Filter):
    def __init__(self, jobs: list[Job], is_running: Callable[[], bool]) -> None:
        """`is_running` is false for a dry run, and for commands such as `--report`."""
        super().__init__()
        self._jobs = jobs
        self._is_running = is_running
        self._board: Board | None = None
        self._stages: dict[int, str] = {}  # by job id
        self._finished = 0
        self._total = 0
        self._has_failed = False
        if not is_verbose():
            for handler in logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        """Return whether Snakemake may print the record."""
        if not self._is_running():
            return _event(vars(record)) != "workflow_started"
        if record.getMessage() == NOTHING_TO_BE_DONE_MSG:
            console.print("Nothing to be done: the results are up to date.")
            self.conclude()
        self._follow(vars(record))
        if record.levelno >= logging.WARNING and not self._has_failed:
            if not self._board:
                return True
            console.print(record.getMessage())
        return False

    def conclude(self) -> None:
        if self._board:
            self._board.close()
        for job in self._jobs:
            if job.last_words and job.is_finished:
                show_file(Path(job.last_words), console)

    def abandon(self) -> None:
        if self._board:
            for stage in self._board.running:
                self._board.fail(stage)
            self._board.close()
            self._has_failed = True

    def _follow(self, fields: dict[str, Any]) -> None:
        event = _event(fields)
        if event == "run_info":
            self._total = fields["stats"]["total"] - fields["stats"].get("all", 0)
            self._board = Board(console, max(len(job.stage) for job in self._jobs))
            atexit.register(self._board.close)
        if not self._board:
            return
        job_id = fields.get("jobid", fields.get("job_id", -1))
        stage = self._stages.get(job_id)
        if event == "job_info" and fields["rule_msg"]:
            self._stages[job_id] = fields["rule_msg"]
            self._board.start(fields["rule_msg"])
            self._say_devices(
                fields["rule_msg"], dict(fields["resources"].items()).get("gpu_slots")
            )
        elif event == "job_finished" and stage in self._board.running:
            self._finished += 1
            self._board.finish(stage)
        elif event == "job_error" and stage in self._board.running:
            self._has_failed = True
            self._board.fail(stage)
        self._board.count = f"{min(self._finished + 1, self._total)}/{self._total}"

    def _say_devices(self, stage: str, count: int | None) -> None:
        if count:
            kind = self._jobs[0].needs.kind
            console.print(
                f"{stage} has {count} of the {len(visible_devices(kind))} {kind} devices."
            )


def _event(fields: dict[str, Any]) -> str | None:
    return getattr(fields.get("event"), "value", None)
