"""Have a strong teacher give hints on the training samples, and labels to any unlabelled ones."""

from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from paddleline.config.section import given
from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache
from paddleline.data.params import BasePreprocessing
from paddleline.deploy.samples import as_files
from paddleline.search.candidates.files import TEACHER_FILE
from paddleline.search.candidates.part import search_part
from paddleline.search.candidates.teacher import teach_by_labels
from paddleline.sources.manifest import read_manifest
from paddleline.training.devices import use_device
from paddleline.training.params import BaseTrainParams


def run(
    teacher: str | None,
    unlabelled: Path,
    train: BaseTrainParams | Literal["auto", "cpu", "gpu"],
    preprocess: BasePreprocessing,
    manifest: Path,
    cache_dir: Path,
    out: Path,
) -> None:
    """`train` is that section for a teacher that is fine-tuned, and its device for a frozen one."""
    data, listed = open_cache(cache_dir), read_manifest(manifest)
    account = {"samples": len(data.train)}
    with as_files(unlabelled, data.info) if given(unlabelled) else nullcontext() as files:
        if teacher and isinstance(train, str):
            use_device(train)
            held_out = {sample.digest for sample in listed.samples if sample.split != "train"}
            account |= search_part(data.info.task).teach(teacher, data, files, held_out, out)
        elif teacher and files and isinstance(train, BaseTrainParams):
            account = teach_by_labels(
                train.with_network(teacher), preprocess, data, listed, files, out
            )
    write_json(out / TEACHER_FILE, {"teacher": teacher, **account})
