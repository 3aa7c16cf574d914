"""The files of the stage `code`: what other stages depend on, and DVC cannot see by itself."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from paddleline.config.branches import NEEDED, BranchParams, Name
from paddleline.config.plan import HINTS_FOLDER, PLAN_FILE
from paddleline.config.section import NO_INPUT
from paddleline.config.tasks import DEFAULT_TASK, task_module
from paddleline.errors import UserError
from paddleline.workspace import code_hash, links
from paddleline.workspace.documents import read_document

STAGE = "code"
_BRANCHES = Path("results/branches")
_SEARCH = Path("results/search/base")


def outdated() -> list[Path]:
    return _differing(_texts(read_document(Path("params.yaml"))))


def refresh() -> None:
    params = read_document(Path("params.yaml"))
    try:
        texts = _texts(params)
    except (ValueError, TypeError, KeyError, AttributeError, UserError):
        # Checking all params takes too long for every run, but it says what is wrong with them.
        from paddleline.workspace.params import parse_params

        parse_params(params)
        raise
    for file in _differing(texts):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # it may be a link into DVC's cache
        file.write_text(texts[file])
    for folder in (code_hash.HASHES, _BRANCHES):
        for file in set(folder.glob("[!.]*")) - texts.keys():
            file.unlink()
    if not params["search"]["variants"]:  # or train would follow an earlier search
        (_SEARCH / PLAN_FILE).unlink(missing_ok=True)
        shutil.rmtree(_SEARCH / HINTS_FOLDER, ignore_errors=True)


def _texts(params: Any) -> dict[Path, str]:
    task = str(params["prepare"].get("task", DEFAULT_TASK))
    return {
        **{code_hash.HASHES / name: own for name, own in code_hash.stage_hashes(task).items()},
        **dict(_needs(params)),
        Path("results/links.txt"): links.hash_of_linked_inputs(params),
        _SEARCH / "teacher.json": json.dumps(_teachers_recipe(params, task), default=str),
    }


def _differing(texts: dict[Path, str]) -> list[Path]:
    return [file for file, text in texts.items() if not file.exists() or file.read_text() != text]


def _needs(params: Any) -> Iterator[tuple[Path, str]]:
    """A file for each variant, so that a change to the lists reruns only those that it concerns."""
    finalists = TypeAdapter(list[Name]).validate_python(params["search"]["finalists"])
    branches = BranchParams.model_validate(params["branches"], context={"finalists": finalists})
    for variant in branches.made(finalists):
        yield _BRANCHES / variant, NEEDED if branches.needs(variant) else "not needed\n"


def _teachers_recipe(params: Any, task: str) -> Any:
    """Only a teacher that is fine-tuned depends on the `train` section."""
    if Path(params["search"]["unlabelled"]) == NO_INPUT:
        return None
    search = task_module(task, "params").SECTIONS.get("search")
    return None if search and search.has_linear_probes else params["train"]
