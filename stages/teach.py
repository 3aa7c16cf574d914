"""Cache a strong teacher's hints on the training samples, and of any unlabelled ones."""

from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from paddleline.config.section import given
from paddleline.config.stored import write_json
from paddleline.data.cache import open_cache, open_originals
from paddleline.deploy.samples import as_files
from paddleline.search.candidates.files import TEACHER_FILE
from paddleline.search.candidates.part import search_part
from paddleline.training.devices import use_device


def run(
    teacher: str | None,
    unlabelled: Path,
    device: Literal["auto", "cpu", "gpu"],
    cache_dir: Path,
    originals: Path,
    out: Path,
) -> None:
    data = open_cache(cache_dir)
    account = {"samples": len(data.train)}
    if teacher:
        use_device(device)
        splits = open_originals(originals, data.info.task).values()
        held_out = {digest for split in splits for digest in split.digests()}
        with as_files(unlabelled, data.info) if given(unlabelled) else nullcontext() as files:
            account = search_part(data.info.task).teach(teacher, data, files, held_out, out)
    write_json(out / TEACHER_FILE, {"teacher": teacher, **account})
