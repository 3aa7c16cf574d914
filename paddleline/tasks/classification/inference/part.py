"""What a user is told of an image, for each kind of classification."""

import json
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from paddleline.classifiers.data import (
    unit_length,
)
from paddleline.classifiers.inference import Answer, LabelInference, MultiLabel, SingleLabel
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Floats
from paddleline.deploy.part import Encoded, Run, Save
from paddleline.deploy.runtimes import require_agreement
from paddleline.errors import UserError
from paddleline.models.info import ONNX_FILE
from paddleline.models.runtime import Runtime
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL, SINGLE_LABEL
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.vision.heat_maps import saving_heat_maps
from paddleline.vision.images.pictures import Picture, reduced
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.inference import ImageInference

RESIZE_FILE = "resize.onnx"
WITH_RESIZE_FILE = "model_with_resize.onnx"
CHECKED_IMAGES = 8


class _ImageInference(ImageInference, LabelInference):
    refused_formats = ()

    def encode(
        self, sample: Picture, info: ImageClassifierInfo, limit: int | None = None
    ) -> Encoded:
        image = reduced(sample, info.preprocessing, limit)
        return Encoded({"images": evaluation_view(image, info.preprocessing)})

    def writing(
        self, folder: Path, files: list[Path], info: Any, run: Run
    ) -> AbstractContextManager[Save]:
        return saving_heat_maps(self, folder, files, info, run)

    def card(self, info: ImageClassifierInfo) -> str:
        return self.card_from(Path(__file__).with_name("card.md"), info, meaning=self.meaning(info))

    def add_files(
        self, bundle: Path, info: ImageClassifierInfo, formats: Collection[str], val: BaseSplit
    ) -> None:
        import onnx  # which a deployment lacks

        from paddleline.vision.images.resize_graph import resize_graph

        onnx.save(resize_graph(info.preprocessing), bundle / RESIZE_FILE)
        if "with_resize" not in formats:
            return
        whole = resize_graph(info.preprocessing, onnx.load(bundle / ONNX_FILE))
        onnx.save(whole, bundle / WITH_RESIZE_FILE)
        (inputs,) = val.sample_inputs(info.preprocessing, CHECKED_IMAGES, CHECKED_IMAGES)
        photos = inputs["images"]
        views = {"images": Runtime(bundle / RESIZE_FILE, 1)(photos)}
        outputs = {"logits": Runtime(bundle / WITH_RESIZE_FILE, 1)(photos)}
        expected = Runtime(bundle / ONNX_FILE, 1).run(views)
        require_agreement("with_resize", outputs, expected, info.precision)


class SingleLabelInference(_ImageInference, SingleLabel):
    pass


class MultiLabelInference(_ImageInference, MultiLabel):
    pass


class RetrievalInference(_ImageInference):
    def scores(self, logits: Floats, info: Any) -> Floats:
        return unit_length(logits)

    def answers(self, logits: Floats, info: Any, top: int) -> list[Answer]:
        return [Answer(labels=[], embedding=row.tolist()) for row in unit_length(logits)]

    def meaning(self, info: Any) -> str:
        return "Embeddings. Scale them to length 1 and compare them by dot product."

    def writing(self, *_: Any) -> Any:
        raise UserError("--out explains classes, and this model gives embeddings. Use --json.")

    def output_labels(self, info: Any) -> list[str]:
        return []

    def as_line(self, answer: Answer) -> None:
        return None

    def csv_heading(self, info: Any) -> list[str]:
        return ["embedding"]

    def csv_rows(self, answer: Answer) -> list[list[object]]:
        return [[json.dumps(answer["embedding"])]]


PART = {
    SINGLE_LABEL: SingleLabelInference(),
    MULTI_LABEL: MultiLabelInference(),
    RETRIEVAL: RetrievalInference(),
}
