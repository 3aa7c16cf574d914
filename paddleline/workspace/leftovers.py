"""Results that the graph would leave stale, or overwrite."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from paddleline.config.branches import BranchParams
from paddleline.config.section import Section
from paddleline.console import warn
from paddleline.outputs import OutputFolder
from paddleline.search.params import BaseSearchParams
from paddleline.workspace.integrity import RESULTS

KEPT = Path(".paddleline/removed")


def leftovers(params: Mapping[str, Section]) -> list[Path]:
    """The results of variants that params.yaml no longer lists. DVC leaves them where they lie."""
    branches, search = params["branches"], params["search"]
    assert isinstance(branches, BranchParams)
    assert isinstance(search, BaseSearchParams)
    listed = {
        "models": branches.made(search.finalists),
        "export": branches.export,
        "evaluate": branches.export,
        "benchmark": [*branches.export, *branches.scaling],
    }
    return [
        entry
        for folder, variants in listed.items()
        for entry in sorted((RESULTS / folder).glob("[A-Za-z]*"))
        if entry.name.partition(".")[0] not in variants
    ]


def set_aside_leftovers(params: Mapping[str, Section]) -> None:
    """They are moved, not deleted, because one may be a user's own file."""
    for entry in leftovers(params):
        target = KEPT / OutputFolder(KEPT).free_name(entry.as_posix())
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(entry, target)
        if entry.parent.name == "export":
            warn(f"{entry} is not in branches.export, so it was moved to {target}.")


def keep_edited_table(output: Path) -> None:
    """DVC is about to restore this output, and a user may have typed corrections into it."""
    if output.suffix == ".csv":
        copy = Path(f"{output.stem}-edited-{int(output.stat().st_mtime)}.csv")
        shutil.copyfile(output, copy)
        warn(f"{output} is made anew, so your edits are in {copy}. See prepare.corrections.")
