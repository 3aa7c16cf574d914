"""How labelled images are packed, and opened again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paddleline.data.cache import DataPart
from paddleline.data.pack import Record
from paddleline.data.tensors import Tensors
from paddleline.tasks.classification.data.info import CacheInfo, ModelInfo
from paddleline.tasks.classification.data.split import HINTS_FILE, PackedSplit, TaughtSplit
from paddleline.tasks.classification.data.targets import labels_file, padded_labels
from paddleline.vision.images.decode import decode
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.params import Preprocessing, PreprocessParams
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.images.stored_form import DECODER_VERSIONS, cached_form


class ImageData(DataPart):
    files = IMAGE_FILES
    cache_info = CacheInfo
    model_info = ModelInfo

    def pack(self, params: PreprocessParams, split: str, data: bytes) -> Record:
        # val is never recompressed, so that training scores it on the pixels that `predict` sees.
        return cached_form(params, params.jpeg_quality if split == "train" else None, data)

    def pack_settings(self, params: PreprocessParams, split: str) -> str:
        return f"{params!r} {DECODER_VERSIONS}"

    def write_targets(self, targets: list[Sequence[int]], stem: Path) -> None:
        np.save(labels_file(stem), padded_labels(targets))

    def open_split(self, stem: Path, classes: list[str], hints: Path | None = None) -> PackedSplit:
        if hints and (hints / HINTS_FILE).exists():
            return TaughtSplit(stem, len(classes), hints)
        return PackedSplit(stem, len(classes))

    def example_of(self, data: bytes, rules: Preprocessing) -> Tensors:
        return {"images": evaluation_view(decode(data), rules)}


PART = ImageData()
