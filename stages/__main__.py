"""Runs one stage of dvc.yaml: `python -m stages NAME KEY=VALUE...`.

Each KEY is an argument of the stage's `run`. A VALUE is a path or, after an `@`, a key of
params.yaml. Users' values are looked up here so that they never pass through a shell. A stage with
`needed=FILE` is skipped unless that file says so.

`run` may also take any of `_SHARED` by its name, and `step`: the hashes of its params and its code.
"""

import gc
import hashlib
import inspect
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from paddleline.config.branches import NEEDED
from paddleline.config.section import Section
from paddleline.config.tasks import use_own_tasks
from paddleline.console import headline
from paddleline.errors import UserError, exit_on_user_error
from paddleline.models.lineage import Step
from paddleline.quiet import quiet_imports
from paddleline.threads import available_cpus, limit_threads
from paddleline.workspace import code_hash, placement
from paddleline.workspace.code import require_current
from paddleline.workspace.documents import read_document
from paddleline.workspace.integrity import RESULTS, require_intact
from paddleline.workspace.leftovers import set_aside_leftovers
from paddleline.workspace.links import snapshot
from paddleline.workspace.params import load_params
from paddleline.workspace.placement import claim
from paddleline.workspace.stage_log import explained, logged

PARAMS_FILE = Path("params.yaml")
_SHARED = {
    "manifest": RESULTS / "prepare/manifest.jsonl",
    "cache_dir": RESULTS / "preprocess/cache",
    "originals": RESULTS / "preprocess/originals",
}
_PARAM = re.compile(r"\$\{([\w.]+)\}")


def main(name: str, *words: str) -> None:
    use_own_tasks(Path.cwd())
    stage = read_document(Path("dvc.yaml"))["stages"][name]
    stage = stage.get("do", stage)
    address = os.environ.get("DVC_STAGE", name)
    arguments = dict(word.split("=", 1) for word in words)
    outputs = [Path(path) for key, path in arguments.items() if key.startswith("out")]
    is_needed = "needed" not in arguments or Path(arguments["needed"]).read_text() == NEEDED
    if is_needed and placement.is_for_slurm():
        with explained(name), _unchanged(name, stage, words):  # until DVC can look again
            placement.run_on_slurm(address, [sys.executable, "-m", "stages", name, *words], outputs)
        return

    prints = stage.get("meta", {}).get("prints")
    with placement.within_slurm():
        if not claim(" ".join(words)):  # before its log is opened
            raise UserError(f"{name} is still running in another process. Let it end, or stop it.")
        with logged(address, Path(prints) if prints else None), explained(name):
            if is_needed:
                _run(name, stage, words)
            else:
                _skip(outputs)


def _run(name: str, stage: dict[str, Any], words: tuple[str, ...]) -> None:
    require_current(Path.cwd())
    share = int(os.environ.get(placement.THREADS, available_cpus()))
    limit_threads(min(stage.get("meta", {}).get("cpus", 1), share, available_cpus()))
    placement.take_own_devices()
    with _unchanged(name, stage, words) as (arguments, inputs, code):
        require_intact(path for path in inputs if path.is_relative_to(RESULTS))
        with quiet_imports():
            module = import_module(f"stages.{name}")
        arguments.pop("needed", None)
        wanted = inspect.signature(module.run).parameters
        if "step" in wanted:
            arguments["step"] = _step(name, arguments["params"], code)
        module.run(**{key: path for key, path in _SHARED.items() if key in wanted} | arguments)


@contextmanager
def _unchanged(
    name: str, stage: dict[str, Any], words: tuple[str, ...]
) -> Iterator[tuple[dict[str, Any], set[Path], str]]:
    """Yield the stage's arguments, inputs and code hash, and fail if any changes meanwhile."""
    params = load_params(PARAMS_FILE)
    set_aside_leftovers(params)
    arguments = _bind(words, params)
    inputs = _inputs(stage["deps"], words, params)
    task = _look_up(params, "prepare.task")
    code = code_hash.Code(task).hash_of(name)
    recorded = code_hash.HASHES / name
    if recorded in inputs and not (recorded.exists() and recorded.read_text() == code):
        raise UserError(f"The code of {name} has changed. Run `dvc repro code` first.")
    before = snapshot(inputs)
    yield dict(arguments), inputs, code

    # DVC hashes the inputs after the stage, and would file this result under the new ones.
    changed = [path for path, _ in before.items() ^ snapshot(inputs).items()]
    if code_hash.Code(task).hash_of(name) != code:
        changed.append("The code")
    if changed or _bind(words, load_params(PARAMS_FILE)) != arguments:
        culprit = min(changed, default=PARAMS_FILE)
        raise UserError(f"{culprit} changed while {name} ran, so its result is void. Run again.")


def _skip(outputs: list[Path]) -> None:
    reason = "skipped: branches.export does not need it"
    headline(reason)
    for folder in outputs:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "README.txt").write_text(f"{reason}\n")


def _bind(words: tuple[str, ...], params: dict[str, Section]) -> dict[str, Any]:
    pairs = dict(word.split("=", 1) for word in words)
    return {
        key: _look_up(params, value[1:]) if value.startswith("@") else Path(value)
        for key, value in pairs.items()
    }


def _step(name: str, params: Section, code: str) -> Step:
    """For a model's lineage. Paths are left out of the params: they differ between machines."""
    settings = json.dumps(params.model_dump(), default=lambda path: None)
    return Step(stage=name, params=hashlib.sha256(settings.encode()).hexdigest(), code=code)


def _look_up(params: dict[str, Any], dotted: str) -> Any:
    section, *keys = dotted.split(".")
    return reduce(getattr, keys, params[section])


def _inputs(deps: list[str], words: tuple[str, ...], params: dict[str, Section]) -> set[Path]:
    """The stage's dependencies. Those that vary with the branch also stand in its command."""
    fixed = [dep for dep in deps if "${item}" not in dep and "${key}" not in dep]
    filled = [_PARAM.sub(lambda key: str(_look_up(params, key[1])), dep) for dep in fixed]
    pairs = (word.split("=", 1) for word in words)
    in_command = [value for key, value in pairs if not key.startswith("out") and value[0] != "@"]
    return set(map(Path, filled + in_command))


if __name__ == "__main__":
    with exit_on_user_error():
        main(*sys.argv[1:])
    gc.freeze()  # or Python spends half a second on collecting Paddle's modules as it exits
