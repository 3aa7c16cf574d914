"""Cache a strong teacher's features of the training images, and of any unlabelled ones."""

from pathlib import Path
from typing import Literal

from paddleline.config.section import given
from paddleline.data.cache import open_cache, open_originals
from paddleline.search.teacher import write_hints
from paddleline.training.devices import use_device


def run(
    teacher: str | None,
    unlabelled: Path,
    device: Literal["auto", "cpu", "gpu"],
    cache_dir: Path,
    originals: Path,
    out: Path,
) -> None:
    use_device(device)
    held_out = set().union(*(split.digests() for split in open_originals(originals).values()))
    write_hints(teacher, open_cache(cache_dir), given(unlabelled), held_out, out)
