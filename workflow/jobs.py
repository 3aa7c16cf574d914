"""DVC's stages as Snakemake jobs.

A job's only output is a stamp file, present when DVC finds the stage and all before it up to date.
So Snakemake never deletes or judges a result, and both engines agree on what is left to do.
"""

import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from paddleline.workspace.board import file_stem, log_file
from paddleline.workspace.stage_log import WATCHED, is_verbose
from workflow.resources import Needs

STAMPS = Path(".snakemake/stamps")


@dataclass(frozen=True)
class Job:
    stage: str
    upstream: list[str]  # stamps
    needs: Needs
    inputs: list[str]
    outputs: list[str]
    reported: list[str]  # its outputs that belong in `snakemake --report`
    last_words: str | None  # its output to print at the end of a run

    @property
    def rule(self) -> str:
        return re.sub(r"[^\w-]", "_", self.stage)

    @property
    def stamp(self) -> str:
        return stamp_of(self.stage)

    @property
    def is_finished(self) -> bool:
        return Path(self.stamp).exists()

    @property
    def shown(self) -> list[str]:
        return self.reported if self.is_finished else []

    def command(self, variables: Mapping[str, object]) -> str:
        # Stages call `python`, which must be this environment's even if that is not activated.
        path = shlex.quote(str(Path(sys.executable).parent))
        settings = [f"{name}={shlex.quote(str(value))}" for name, value in variables.items()]
        repro = f"dvc --wait-for-lock repro --single-item {shlex.quote(self.stage)}"
        redirection = "" if is_verbose() else f" > {log_file(self.stage)} 2>&1"
        return " ".join([f'PATH={path}:"$PATH"', f"{WATCHED}=1", *settings, repro + redirection])


def stamp_of(stage: str) -> str:
    return str(STAMPS / file_stem(stage))
