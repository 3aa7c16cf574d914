"""Packing, loading and calibrating on bare arrays of images."""

import base64
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from paddleline.classes.data.targets import Labels
from paddleline.classes.report.part import write_class_plots
from paddleline.compress.quantize.calibration import calibration_inputs
from paddleline.config.tasks import DEFAULT_TASK
from paddleline.data.loader import Loader
from paddleline.data.params import BatchParams
from paddleline.data.samplers import steps_per_epoch
from paddleline.data.tensors import Floats, first_of
from paddleline.report.plots import write_variants
from paddleline.sources.manifest import Manifest
from paddleline.sources.packing import pack_cache
from paddleline.sources.source import Archive, Source
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.info import ModelInfo
from paddleline.tasks.classification.data.split import PackedSplit
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.params import Preprocessing, PreprocessParams
from paddleline.workspace.params import sections_of

Batch = tuple[np.ndarray, Floats]
Zip = Tar = partial(Archive, samples=IMAGE_FILES)


@dataclass(frozen=True)
class TrainingLoader:
    data: PackedSplit
    rules: Preprocessing
    params: BatchParams
    to_targets: Callable[[Labels], Floats]
    workers: int
    shard: tuple[int, int] = (0, 1)

    def __len__(self) -> int:
        return steps_per_epoch(len(self.data), self.params.batch_size)

    def epoch(self, epoch: int) -> Iterator[Batch]:
        data = copy(self.data)
        data.to_targets = self.to_targets
        for batch in Loader(data, self.rules, self.params, self.workers, self.shard).epoch(epoch):
            yield first_of(batch.inputs), first_of(batch.targets)


def build_cache(
    manifest: Manifest,
    source: Source,
    rules: Preprocessing,
    jpeg_quality: int | None,
    out: Path,
    memo_dir: Path,
) -> None:
    params = PreprocessParams(**rules.model_dump() | {"jpeg_quality": jpeg_quality})
    pack_cache(manifest, source, params, out, memo_dir)


def calibration_batches(
    train: PackedSplit, unlabelled: Path | None, rules: Preprocessing, count: int
) -> list[np.ndarray]:
    info = ModelInfo(architecture="", task=SINGLE_LABEL, classes=[], preprocessing=rules)
    return list(map(first_of, calibration_inputs(train, unlabelled, info, count)))


def decode_text(data: bytes) -> str:
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]
    return str(from_bytes(data, cp_isolation=encodings, threshold=1.0).best() or "")


def data_uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def write_plots(
    folder: Path, summary: dict[str, Any], classes: Any, confusions: Any, bins: Any
) -> None:
    write_variants(folder, summary)
    write_class_plots(folder, classes, confusions, bins)


SECTIONS = sections_of(DEFAULT_TASK)
