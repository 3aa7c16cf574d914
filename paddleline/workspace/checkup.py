"""What this machine and this workspace can do, and what to fix."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from paddleline.config.tasks import use_own_tasks
from paddleline.deploy.runtimes import RUNTIMES
from paddleline.errors import UserError
from paddleline.quiet import quiet_imports
from paddleline.threads import available_cpus

LOW_DISK = 10**9  # bytes
_PIPELINE = ("dvc", "snakemake", "paddle2onnx", "paddle")


class Finding(NamedTuple):
    topic: str
    text: str
    is_fault: bool = False


def checkup() -> Iterator[Finding]:
    """Check the machine, and also the current folder if it is a workspace."""
    use_own_tasks(Path.cwd())
    installed = [name for name, kind in RUNTIMES.items() if kind.is_installed()]
    yield Finding("runtimes", ", ".join(installed))
    in_workspace = Path("dvc.yaml").exists() and Path("stages").is_dir()
    missing = [name for name in _PIPELINE if not find_spec(name)]
    if missing:
        remedy = "Bundles run; to train, install paddleline[pipeline,cpu]"
        text = f"{', '.join(missing)} not installed. {remedy}."
        yield Finding("training", text, is_fault=in_workspace)
        return
    yield from _devices()
    if in_workspace:
        yield from _workspace()


def _devices() -> Iterator[Finding]:
    with quiet_imports():
        from paddleline.kernels.accelerate import choose_kernels
        from paddleline.measure.hardware import hardware
        from paddleline.training.devices import accelerators

    cpu = hardware()
    features = ", ".join(cpu["features"])
    yield Finding("processor", f"{cpu['processor']}, {available_cpus()} cores ({features})")
    paths = {"bf16": "oneDNN, in bf16", "fp32": "oneDNN, in fp32: this processor has no bf16"}
    slow = "stock kernels, several times slower: only x86-64 Linux wheels have oneDNN"
    yield Finding("CPU path", paths.get(choose_kernels("auto"), slow))
    counts = accelerators()
    gpus = counts.pop("gpu", 0)
    yield from (Finding(f"{kind} devices", str(count)) for kind, count in counts.items())
    if gpus or not shutil.which("nvidia-smi"):
        yield Finding("GPUs", str(gpus or "none"))
    else:
        cause = "There is an NVIDIA driver, but Paddle sees no GPU. See docs/devices.md."
        yield Finding("GPUs", cause, is_fault=True)


def _workspace() -> Iterator[Finding]:
    from paddleline.workspace.code import require_current
    from paddleline.workspace.integrity import RESULTS, require_intact
    from paddleline.workspace.params import load_params

    checks: list[tuple[str, Callable[[], object], str]] = [
        ("params", lambda: load_params(Path("params.yaml")), "valid"),
        ("graph", lambda: require_current(Path.cwd()), "that of the installed Paddleline"),
        ("DVC", _require_readable_graph, "reads the graph"),
        ("results", lambda: require_intact([RESULTS]), "intact"),
    ]
    is_sound = True
    for topic, check, verdict in checks:
        try:
            check()
            yield Finding(topic, verdict)
        except UserError as error:
            is_sound = False
            yield Finding(topic, str(error), is_fault=True)
    if is_sound:
        yield from _freshness()
    free = shutil.disk_usage(".").free
    space = f"{free / 1e9:,.1f} GB free"
    if free < LOW_DISK:
        yield Finding("disk", f"{space}. `dvc gc --workspace` drops older results.", is_fault=True)
    else:
        yield Finding("disk", space)


def _freshness() -> Iterator[Finding]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    from paddleline.workspace import derived
    from paddleline.workspace.leftovers import leftovers
    from paddleline.workspace.params import load_params

    with suppress(DvcException):  # a run is under way
        left = leftovers(load_params(Path("params.yaml")))
        with Repo() as repo:
            changed = [name for name, why in repo.status().items() if why != ["always changed"]]
        again = "Run `snakemake --cores 8`."
        if left:
            paths = ", ".join(map(str, left))
            yield Finding("stale", f"params.yaml has no variant for {paths}. {again}", True)
        elif (changed or derived.outdated()) and Path("results/export").exists():
            which = f"The results of {changed[0]}" if changed else "Some results"
            yield Finding("stale", f"{which} are out of date. {again}", True)


def _require_readable_graph() -> None:
    from dvc.exceptions import DvcException
    from dvc.lock import LockError
    from dvc.repo import Repo
    from dvc.scm import SCMError

    from paddleline.workspace.torn import torn_files

    try:
        with suppress(LockError):  # a run is under way, so DVC's files are intact
            torn = " and ".join(map(str, torn_files()))
            if torn:
                raise UserError(f"Delete the damaged {torn}: results return from the cache.")
        with Repo() as repo:
            repo.index.check_graph()
    except SCMError:
        remedy = "Run `git init`, or `dvc config --local core.no_scm true`"
        raise UserError(f"This is not a git repository. {remedy}.") from None
    except DvcException as error:
        raise UserError(str(error)) from None
