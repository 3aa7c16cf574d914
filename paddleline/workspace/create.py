"""Makes a workspace: a folder in which both engines run the pipeline on a user's data."""

import posixpath
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

from paddleline.config.branches import BASE
from paddleline.config.section import INPUT_KEYS, NO_INPUT, given
from paddleline.config.tasks import DEFAULT_TASK, task_folders
from paddleline.console import console, warn
from paddleline.errors import UserError
from paddleline.labels.params import BasePrepareParams
from paddleline.labels.part import labels_part, recognised_task
from paddleline.models.own_code import module_file
from paddleline.search.schedule import PRUNING_COST
from paddleline.sources.source import Folder, source_and_labels
from paddleline.training.params import Adaptable
from paddleline.workspace.code import sync, template_folder
from paddleline.workspace.documents import read_document, write_document
from paddleline.workspace.first_commit import first_commit
from paddleline.workspace.params import parse_params
from paddleline.workspace.recipes import (
    apply_settings,
    recipe,
    recipes_of,
    reset_settings,
)
from paddleline.workspace.template import default_params_with

AUTO = "auto"
TRAINING_SHARE = 0.75
_COPIED = {
    **{name: name for name in (".dvc/config", ".dvcignore", NO_INPUT.as_posix())},
    ".github/workflows/paddleline.yml": "workflow/github.yml",
}
_IGNORED = {
    ".gitignore": ["__pycache__/", "/.paddleline/", "/.snakemake/", "/dvc_plots/", "/results/"],
    ".dvc/.gitignore": ["/config.local", "/tmp", "/cache"],
}
_DVC = sys.executable, "-m", "dvc"
_OURS = ("params.yaml", "dvc.yaml", "Snakefile", "stages", "workflow", "paddleline", "results")


def create_workspace(
    folder: Path,
    data: str | None,
    settings: dict[str, Any],
    recipe_name: str = "default",
    git: bool = True,
    root: Path | None = None,
) -> dict[str, Any]:
    """`data` is a path or a URL; without it, the workspace gets the embedded sample.

    Returns every setting that was applied, the recipe's too.
    """
    url = data if data and "://" in data else None
    if data and Path(data).is_dir():  # before it is searched
        _require_room(folder, {"prepare.source": Path(data).resolve()})
    settings = _with_data(folder, data, settings, recipe_name, root)
    source = settings.get("prepare.source")
    _require_room(folder, settings)  # these come first, so that a refusal leaves nothing behind
    if source and not url:
        settings = _after_a_look(folder, settings, recipe_name)
    elif not source:
        settings = _with_minutes(settings)
    default_params_with(settings)

    theirs = {own.name for own in folder.glob("*")}
    _lay_out(folder, with_sample=not source)
    has_git = git and shutil.which("git")
    if has_git:
        _run(folder, "git", "init", "--quiet")
    else:
        _run(folder, *_DVC, "config", "--local", "core.no_scm", "true")
    if url:
        _run(folder, *_DVC, "import-url", "--", url, settings["prepare.source"])
        settings = _after_a_look(folder, settings, recipe_name, is_downloaded=True)
    sync(folder)
    write_document(default_params_with(settings), folder / "params.yaml")
    if has_git:
        ours = {own.name for own in folder.iterdir()} - theirs - {".git"}
        first_commit(folder, sorted({*ours, *_COPIED, *_IGNORED}))
    return settings


def update_workspace(
    folder: Path,
    data: str,
    settings: dict[str, Any],
    recipe_name: str | None,
    last: dict[str, Any],
    root: Path | None = None,
) -> dict[str, Any]:
    """Like `create_workspace`, for one that exists. Without a recipe, its own stays.

    What the `last` call set and this one does not returns to its default. A user's edits of
    params.yaml stay, unless this call says otherwise.
    """
    sync(folder)
    wanted = _with_data(folder, data, settings, recipe_name or AUTO, root)
    if not (folder / wanted["prepare.source"]).exists():  # a new URL
        _run(folder, *_DVC, "import-url", "--", data, wanted["prepare.source"])
    params = read_document(folder / "params.yaml")
    if recipe_name:
        # One that holds samples out goes on doing so, or its models could not be compared.
        has_folds = params["prepare"].get("splits", {}).get("folds")
        kept = {} if has_folds else {"prepare.splits.folds": 0}
        wanted = _after_a_look(folder, kept | wanted, recipe_name)
    wanted.setdefault("prepare.labels", NO_INPUT.as_posix())
    defaults = default_params_with({"prepare.task": params["prepare"]["task"]})
    reset_settings(params, defaults, [key for key in last if key not in wanted])
    changed = [key for key in wanted if key in settings or (key, wanted[key]) not in last.items()]
    apply_settings(params, {key: wanted[key] for key in changed})
    parse_params(params)
    write_document(params, folder / "params.yaml")
    return wanted


def _with_data(
    folder: Path, data: str | None, settings: dict[str, Any], recipe_name: str, root: Path | None
) -> dict[str, Any]:
    """Also with a recipe that was named. Paths start at the workspace."""
    url = data if data and "://" in data else None
    if Path(recipe_name).is_file() and "prepare.task" in recipe(recipe_name):
        settings = {"prepare.task": recipe(recipe_name)["prepare.task"]} | settings
    settings = _not_adapting_own(recipe_name, settings) | settings
    if data and not url:
        settings = _with_task(settings | _data_settings(Path(data).expanduser(), root))
        settings = _as_its_task_has_them(settings)
    if recipe_name != AUTO:
        settings = _with_recipe(recipe_name, settings)
    if url:
        settings = {key: value for key, value in settings.items() if key != "prepare.source"}
    settings = _with_located_inputs(folder, settings)
    return settings | ({"prepare.source": f"data/{_file_name(url)}"} if url else {})


def _not_adapting_own(recipe_name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """What a user has set, or has in a file of settings, stays so on an accelerator."""
    own = (recipe(recipe_name) if Path(recipe_name).is_file() else {}) | settings
    adapted = [key for key in get_args(Adaptable) if f"train.{key}" not in own]
    is_usual = "train.adapt" in own or len(adapted) == len(get_args(Adaptable))
    return {} if is_usual else {"train.adapt": adapted}


def _task_of(settings: dict[str, Any]) -> str:
    return str(settings.get("prepare.task", DEFAULT_TASK))


def _with_task(settings: dict[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """With the task that the data is for, unless one is set. Paths start at `folder`."""
    if "prepare.task" in settings or "prepare.source" not in settings:
        return settings
    source = folder / Path(settings["prepare.source"]).expanduser()
    labels = given(Path(settings.get("prepare.labels", NO_INPUT)).expanduser())
    if not source.exists():  # which a later check will say
        return settings
    reading = {
        key.removeprefix("prepare."): value
        for key, value in settings.items()
        if key.startswith("prepare.") and key.count(".") == 1 and key not in INPUT_KEYS
    }
    return settings | {"prepare.task": recognised_task(source, labels and folder / labels, reading)}


def _with_recipe(name: str, settings: dict[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """Paths start at `folder`, if not at the current one."""
    settings = _with_task(settings)
    task = _task_of(settings)
    recipes = recipes_of(task)
    weights = given(Path(settings.get("train.weights", NO_INPUT)).expanduser())
    brought = recipes.brought_by(folder / weights, settings) if weights else {}
    return _with_minutes(recipes.overridden(recipe(name, task), brought | settings))


def _with_minutes(settings: dict[str, Any]) -> dict[str, Any]:
    """Without a search, the run's time is that of training, less a share for the other stages."""
    minutes = settings.get("search.minutes")
    if settings.get("search.variants") or not isinstance(minutes, int | float):
        return settings
    is_pruned = settings.get("branches.prune", True)
    share = TRAINING_SHARE / (1 + PRUNING_COST * bool(is_pruned))
    return {"train.minutes": round(share * minutes, 2)} | settings | {"search.minutes": None}


def _with_located_inputs(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    located = dict(settings)
    code = module_file(str(settings.get("train.model")), Path())
    if code and settings.get("train.code", str(NO_INPUT)) == str(NO_INPUT):
        located["train.code"] = code
    if settings.get("prepare.source") == str(BasePrepareParams().source):  # the sample's name
        del located["prepare.source"]
    for key in located.keys() & INPUT_KEYS:
        located[key] = _as_seen_from(folder, Path(located[key]).expanduser(), key)
    return located


def _after_a_look(
    folder: Path, settings: dict[str, Any], recipe_name: str, is_downloaded: bool = False
) -> dict[str, Any]:
    """Say how the labels are read. Return the settings, with a recipe if none was named."""
    settings = _with_task(settings, folder)
    task = _task_of(settings)
    params = _prepare_params(folder, settings)
    is_readable = True
    try:
        for line in labels_part(task).preview(params):
            console.print(line)
    except UserError as error:
        if not is_downloaded:
            raise
        is_readable = False
        warn(f"{error}\nThe download is kept. Mend this in params.yaml before the first run.")
    pipes = Folder(params.source).pipes if params.source.is_dir() else []
    if pipes:
        raise UserError(
            f"{params.source / pipes[0]} is a pipe, which DVC would wait on. Remove it."
        )
    recipes = recipes_of(task)
    if recipe_name == AUTO:
        if is_readable:
            name, reason = recipes.suited_to(params, settings)
        else:
            name, reason = recipes.suggest(params.source, settings)
        console.print(f"Recipe: {name}. {reason}. --recipe names another.")
        settings = _with_recipe(name, settings, folder)
    return (recipes.fitted_to(params, settings) if is_readable else {}) | settings


def _prepare_params(folder: Path, settings: dict[str, Any]) -> BasePrepareParams:
    """With paths that hold outside the workspace."""
    own = {key: value for key, value in settings.items() if key.partition(".")[0] == "prepare"}
    # The default file prunes, which rules out folds. The recipe's own branches are checked later.
    only_base = {"branches.prune": {}, "branches.quantize": [], "branches.export": [BASE]}
    params = parse_params(default_params_with(own | only_base))["prepare"]
    assert isinstance(params, BasePrepareParams)
    paths = {"source": params.source, "labels": params.labels, "corrections": params.corrections}
    located = {key: (folder / path).resolve() for key, path in paths.items() if given(path)}
    return params.model_copy(update=located)


def _lay_out(folder: Path, with_sample: bool) -> None:
    template = template_folder()
    sample = [f"data/{file.name}" for file in (template / "data").iterdir() if with_sample]
    for name, origin in (_COPIED | dict(zip(sample, sample, strict=True))).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / name).exists():
            shutil.copyfile(template / origin, folder / name)
    for name, patterns in _IGNORED.items():
        with (folder / name).open("a") as file:
            print("", *patterns, sep="\n", file=file)


def _file_name(url: str) -> str:
    return posixpath.basename(urlsplit(url).path.rstrip("/")) or "download"


def _data_settings(path: Path, root: Path | None) -> dict[str, Any]:
    source, labels = source_and_labels(path, root)
    return {"prepare.source": source} | ({"prepare.labels": labels} if labels else {})


def _as_its_task_has_them(settings: dict[str, Any]) -> dict[str, Any]:
    task = _task_of(settings)
    if task not in task_folders() or "prepare.labels" not in settings:
        return settings
    paths = Path(settings["prepare.source"]), Path(settings["prepare.labels"])
    source, labels = labels_part(task).located(*paths)
    return settings | {"prepare.source": source, "prepare.labels": labels or NO_INPUT}


def _as_seen_from(workspace: Path, path: Path, key: str) -> str:
    """Inputs stay where they are. One inside the workspace is named so that it moves with it."""
    if path == NO_INPUT:
        return path.as_posix()
    if not path.exists():
        if (workspace / path).exists():
            return path.as_posix()
        raise UserError(f"{key}: {path} does not exist.")
    path, workspace = path.resolve(), workspace.resolve()
    return str(path.relative_to(workspace) if path.is_relative_to(workspace) else path)


def _require_room(folder: Path, settings: dict[str, Any]) -> None:
    if folder.is_file():
        raise UserError(f"{folder} is a file. Name a new folder.")
    for name in _OURS:
        if (folder / name).exists():
            raise UserError(
                f"{folder} already has {name}. Name a new folder or, to refresh a workspace, "
                "run `paddleline sync` in it."
            )
    for key in settings.keys() & INPUT_KEYS:
        if folder.resolve().is_relative_to((folder / settings[key]).resolve()):
            raise UserError(
                f"{folder} lies inside {key}, so every result would count as a change of the data. "
                "Put the workspace beside the data."
            )


def _run(folder: Path, *command: str) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True)
    except subprocess.CalledProcessError:
        raise UserError(f"The workspace is not ready: `{' '.join(command)}` failed.") from None
