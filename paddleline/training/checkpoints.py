"""The state of an unfinished run, in one file named by a hash of all that the run began with."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from paddleline.config.stored import Stored
from paddleline.console import warn
from paddleline.data.cache import Cache
from paddleline.errors import UserError
from paddleline.models.model import Model, Weights
from paddleline.training.params import BaseFitParams

CHECKPOINTS = Path(".paddleline/checkpoints")  # not among a stage's outputs, which DVC clears


class Epoch(BaseModel, frozen=True):
    number: int  # from 1
    loss: float
    lr: float  # at its last step
    val: float | None  # the task's metric, where it was measured
    picture: str | None = Field(None, exclude_if=lambda own: not own)  # see `ModelPart.snapshot`


class _Header(Stored):
    history: list[Epoch] = Field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    history: list[Epoch]
    tensors: Weights


@contextmanager
def checkpoints_for(out: Path) -> Iterator[Path]:
    """A folder for the checkpoints of the model bound for `out`, removed once it is done."""
    yield CHECKPOINTS / out.name
    shutil.rmtree(CHECKPOINTS / out.name, ignore_errors=True)


def checkpoint_name(
    params: BaseFitParams, data: Cache, processes: int, *models: Model | None
) -> str:
    # Without defaults, so that a setting added later does not orphan older checkpoints.
    settings = params.model_dump_json(exclude_defaults=True, exclude={"save_every"})
    digest = hashlib.sha256(f"{settings} {processes} {data.identity()}".encode())
    for model in filter(None, models):
        unused: dict[str, Any] = dict.fromkeys(("macs", "params", "pretrained"), True)
        unused["preprocessing"] = model.info.preprocessing.keys_unused_in_training()
        about = model.info.model_dump_json(exclude_defaults=True, exclude=unused)
        digest.update(about.encode())
        for values in model.weights().values():
            digest.update(np.ascontiguousarray(values).data)
        for file in model.code.files().values() if model.code else ():
            digest.update(file.read_bytes())
    return f"{digest.hexdigest()[:32]}.safetensors"


def write_checkpoint(checkpoint: Checkpoint, file: Path) -> None:
    """The file is whole or absent, even after a power cut."""
    partial = file.with_suffix(".partial")
    header = _Header(history=checkpoint.history).model_dump_json()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        save_file(checkpoint.tensors, partial, {"paddleline": header})
        with partial.open("rb") as stream:
            os.fsync(stream.fileno())
        partial.replace(file)
    except (OSError, SafetensorError) as error:
        partial.unlink(missing_ok=True)
        raise UserError(f"Cannot write {file} ({error}). Mend that, and run again.") from None


def read_checkpoint(file: Path) -> Checkpoint | None:
    if not file.exists():
        return None
    try:
        with safe_open(file, "numpy") as stored:
            header = _Header.parse(stored.metadata()["paddleline"], file)
        return Checkpoint(header.history, load_file(file))
    except SafetensorError as error:
        warn(f"{file} is damaged ({error}), so training starts afresh.")
        return None
