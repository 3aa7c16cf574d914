"""Makes a workspace: a folder in which both engines run the pipeline on a user's data."""

import posixpath
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from paddleline.config.params import parse_params, read_document, write_document
from paddleline.config.prepare import PrepareParams
from paddleline.config.recipes import INPUT_KEYS, apply_settings
from paddleline.config.section import NO_INPUT
from paddleline.data.locate import source_and_labels
from paddleline.errors import UserError
from paddleline.models.own_code import module_file
from paddleline.workspace.code import installed_library, sync, template_of

_CONFIGURATION = (".dvc/config", ".dvcignore", NO_INPUT.as_posix())
_IGNORED = {
    ".gitignore": ["__pycache__/", "/.paddleline/", "/.snakemake/", "/dvc_plots/", "/results/"],
    ".dvc/.gitignore": ["/config.local", "/tmp", "/cache"],
}


def create_workspace(folder: Path, data: str | None, settings: dict[str, Any]) -> None:
    """`data` is a path or a URL; without it, the workspace gets the embedded sample."""
    template = template_of(installed_library(folder))
    url = data if data and "://" in data else None
    if url:
        settings = {**settings, "prepare.source": f"data/{_file_name(url)}"}
    elif data:
        settings = {**settings, **_data_settings(Path(data).expanduser())}
    code = module_file(str(settings.get("train.model")), Path())
    if code and settings.get("train.code", str(NO_INPUT)) == str(NO_INPUT):
        settings = {**settings, "train.code": code}
    if settings.get("prepare.source") == str(PrepareParams().source):  # the sample, named in full
        settings = {key: value for key, value in settings.items() if key != "prepare.source"}
    for key in INPUT_KEYS:
        if key in settings and not (url and key == "prepare.source"):
            settings[key] = _as_seen_from(folder, Path(settings[key]).expanduser(), key)
    params = default_params_with(settings)
    _require_room(folder, settings)

    sample = (
        []
        if "prepare.source" in settings
        else [f"data/{f.name}" for f in (template / "data").iterdir()]
    )
    for name in (*_CONFIGURATION, *sample):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / name).exists():
            shutil.copyfile(template / name, folder / name)
    for name, patterns in _IGNORED.items():
        with (folder / name).open("a") as file:
            print("", *patterns, sep="\n", file=file)
    _run(folder, "git", "init", "--quiet")
    if url:
        _run(
            folder, sys.executable, "-m", "dvc", "import-url", "--", url, settings["prepare.source"]
        )
    sync(folder)
    write_document(params, folder / "params.yaml")


def default_params_with(settings: dict[str, Any], name: str = "params.yaml") -> Any:
    """The commented default document, changed and checked."""
    params = read_document(template_of(installed_library(Path.cwd())) / "params.yaml")
    apply_settings(params, settings)
    parse_params(params, name)
    return params


def _file_name(url: str) -> str:
    return posixpath.basename(urlsplit(url).path.rstrip("/")) or "download"


def _data_settings(path: Path) -> dict[str, Any]:
    source, labels = source_and_labels(path)
    return {"prepare.source": source} | ({"prepare.labels": labels} if labels else {})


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
    for name in (
        "params.yaml",
        "dvc.yaml",
        "Snakefile",
        "stages",
        "workflow",
        "paddleline",
        "results",
    ):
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
    except FileNotFoundError:
        raise UserError(f"{command[0]} is not installed, and DVC needs it.") from None
    except subprocess.CalledProcessError:
        raise UserError(f"The workspace is not ready: `{' '.join(command)}` failed.") from None
