"""Cache a strong teacher's features of the training samples, and label any unlabelled ones."""

from contextlib import nullcontext
from pathlib import Path

from paddleline.config.section import given
from paddleline.config.stored import read_json, write_json
from paddleline.config.tasks import task_module
from paddleline.data.cache import open_cache
from paddleline.data.params import BasePreprocessing
from paddleline.deploy.samples import as_files
from paddleline.search.candidates.files import TEACHER_FILE
from paddleline.search.candidates.part import search_part
from paddleline.search.candidates.teacher import teach_by_labels
from paddleline.search.params import BaseSearchParams
from paddleline.sources.manifest import read_manifest
from paddleline.training.devices import use_device
from paddleline.training.params import Device


def run(
    teacher: str | None,
    unlabelled: Path,
    device: Device,
    recipe: Path,
    preprocess: BasePreprocessing,
    manifest: Path,
    cache_dir: Path,
    out: Path,
) -> None:
    """`recipe` holds the `train` section for a teacher that is fine-tuned."""
    data, listed = open_cache(cache_dir), read_manifest(manifest)
    task = data.info.task
    sections = task_module(task, "params").SECTIONS
    account = {"samples": len(data.train)}
    with as_files(unlabelled, data.info) if given(unlabelled) else nullcontext() as files:
        if teacher and sections.get("search", BaseSearchParams).has_linear_probes:
            use_device(device)
            held_out = {sample.digest for sample in listed.samples if sample.split != "train"}
            account |= search_part(task).teach(teacher, data, files, held_out, out)
        elif teacher and files:
            train = sections["train"].model_validate(read_json(recipe)).with_network(teacher)
            account = teach_by_labels(train, preprocess, data, listed, files, out)
    write_json(out / TEACHER_FILE, {"teacher": teacher, **account})
