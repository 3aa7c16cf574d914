"""Copies a batch of labelled samples into a workspace, where DVC versions it."""

import shutil
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from paddleline.config.section import NO_INPUT, given
from paddleline.console import console
from paddleline.data.pack import digest_of
from paddleline.errors import UserError
from paddleline.labels.audit import ListedLabels
from paddleline.labels.part import labels_part
from paddleline.sources.batches import LABELS, SAMPLES
from paddleline.sources.source import source_and_labels
from paddleline.workspace.editing import checked_params, set_params, track

ADDED = Path("data/added")


def add_batch(workspace: Path, path: Path, root: Path | None) -> Path:
    """Return its new folder. A batch that cannot be read with the data changes nothing."""
    prepare = checked_params(workspace)["prepare"]
    part = labels_part(prepare.task)
    if not isinstance(part, ListedLabels):
        raise UserError(f"The task {prepare.task} takes no batches. Add the files to its data.")
    source, labels = part.located(*source_and_labels(path, root))
    listing = part.listed(type(prepare)(source=source, labels=labels or NO_INPUT))
    if not listing.entries:
        raise UserError(f"{path} has no labelled samples. `paddleline check` says why.")
    added = given(prepare.added) or ADDED
    names = (f"{number:03}" for number in count(1))
    batch = next(own for name in names if not (own := workspace / added / name).exists())
    with TemporaryDirectory(dir=workspace) as scratch:
        draft = Path(scratch, added.name, batch.name)
        _copy(source, labels, listing, draft)
        paths = {key: workspace / getattr(prepare, key) for key in ("source", "labels")}
        located = {key: own for key, own in paths.items() if given(getattr(prepare, key))}
        whole = part.with_added(prepare.model_copy(update=located | {"added": draft.parent}))
        _require_new(draft, workspace / added, path)
        console.print(whole.facts[-1])
        batch.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(batch)
    set_params(workspace, {"prepare.added": added.as_posix()})
    track(workspace, added)
    return batch


def _copy(source: Path, labels: Path | None, listing: Any, batch: Path) -> None:
    """A label file may lie in a folder of other things, so then only its own samples are taken."""
    batch.mkdir(parents=True)
    if labels:
        _copy_as(labels, batch / LABELS)
    if labels and source.is_dir():
        for entry in listing.entries:
            if entry.file.startswith("../"):
                raise UserError(f"{entry.file} lies outside {source}. Name its folder with --root.")
            if (source / entry.file).exists():
                _copy_as(source / entry.file, batch / SAMPLES / entry.file, keep_suffix=False)
    else:
        _copy_as(source, batch / SAMPLES)


def _copy_as(path: Path, target: Path, keep_suffix: bool = True) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        shutil.copytree(path, target)
    else:
        shutil.copyfile(path, target.with_suffix(path.suffix) if keep_suffix else target)


def _require_new(draft: Path, added: Path, path: Path) -> None:
    def contents(folder: Path) -> dict[Path, bytes]:
        files = filter(Path.is_file, folder.rglob("*"))
        return {file.relative_to(folder): digest_of(file.read_bytes()) for file in files}

    own = contents(draft)
    for batch in added.glob("*"):
        if contents(batch) == own:
            raise UserError(f"{path} has been added already, as {batch}.")
