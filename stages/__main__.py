"""Runs one stage of dvc.yaml: `python -m stages NAME KEY=VALUE...`.

Each KEY is an argument of the stage's `run`. A VALUE is a path or, after an `@`, a key of
params.yaml. Users' values are looked up here so that they never pass through a shell. A stage
that takes `step` is also given the hashes of its params and its code.
"""

import hashlib
import inspect
import json
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from paddleline.config.params import load_params, read_document
from paddleline.data.filenames import is_litter
from paddleline.errors import UserError, exit_on_user_error
from paddleline.models.lineage import Step
from paddleline.quiet import quiet_imports
from paddleline.threads import available_cpus, limit_threads
from paddleline.workspace.code import require_current
from paddleline.workspace.integrity import RESULTS, require_intact
from paddleline.workspace.locks import claim
from paddleline.workspace.mishaps import explained
from paddleline.workspace.snapshot import snapshot

PARAMS_FILE = Path("params.yaml")
_CODE = ("paddleline", "stages")


def main(name: str, *words: str) -> None:
    require_current(Path.cwd())
    stage = read_document(Path("dvc.yaml"))["stages"][name]
    stage = stage.get("do", stage)
    limit_threads(min(stage["meta"]["cpus"], available_cpus()))

    arguments = _bind(words)
    inputs = _inputs(stage["deps"], words)
    if not claim(" ".join(words)):
        raise UserError(f"{name} is still running in another process. Let that end, or stop it.")
    require_intact(path for path in inputs if path.is_relative_to(RESULTS))
    before = snapshot(inputs)
    with quiet_imports():
        module = import_module(f"stages.{name}")
    wants_step = "step" in inspect.signature(module.run).parameters
    module.run(**arguments, **({"step": _step(name, arguments, inputs)} if wants_step else {}))

    # DVC hashes the inputs after the stage, and would file this result under the new ones.
    changed = [path for path, _ in before.items() ^ snapshot(inputs).items()]
    if changed or _bind(words) != arguments:
        culprit = min(changed, default=PARAMS_FILE)
        raise UserError(f"{culprit} changed while {name} ran, so its result is void. Run again.")


def _bind(words: tuple[str, ...]) -> dict[str, Any]:
    pairs = dict(word.split("=", 1) for word in words)
    params = load_params(PARAMS_FILE)
    return {
        key: _look_up(params, value[1:]) if value.startswith("@") else Path(value)
        for key, value in pairs.items()
    }


def _step(name: str, arguments: dict[str, Any], inputs: set[Path]) -> Step:
    """For a model's lineage. Paths are left out of the params: they differ between machines."""
    settings = json.dumps(arguments["params"].model_dump(), default=lambda path: None)
    code = [file for path in inputs if path.parts[0] in _CODE for file in (path, *path.rglob("*"))]
    text = b"".join(file.read_bytes() for file in sorted(code) if _is_source(file))
    params, code_hash = (hashlib.sha256(data).hexdigest() for data in (settings.encode(), text))
    return Step(stage=name, params=params, code=code_hash)


def _is_source(file: Path) -> bool:
    return file.suffix == ".py" and not any(map(is_litter, file.parts))


def _look_up(params: dict[str, Any], dotted: str) -> Any:
    section, *keys = dotted.split(".")
    return reduce(getattr, keys, params[section])


def _inputs(deps: list[str], words: tuple[str, ...]) -> set[Path]:
    """The stage's dependencies. Those that vary with the branch also stand in its command."""
    params = load_params(PARAMS_FILE)
    inputs = {Path(dep) for dep in deps if "${" not in dep}
    inputs |= {_look_up(params, dep[2:-1]) for dep in deps if dep.startswith("${")}
    pairs = (word.split("=", 1) for word in words)
    return inputs | {Path(v) for key, v in pairs if not key.startswith("out") and v[0] != "@"}


if __name__ == "__main__":
    with exit_on_user_error(), explained(sys.argv[1]):
        main(*sys.argv[1:])
