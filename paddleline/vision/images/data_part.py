"""What the `data` parts of all tasks with images share."""

from typing import Any

from paddleline.data.cache import DataPart
from paddleline.data.pack import Record
from paddleline.data.tensors import Tensors
from paddleline.vision.images.decode import Pixels
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.pictures import pixels_of, reduced
from paddleline.vision.images.resize import evaluation_view
from paddleline.vision.images.stored_form import DECODER_VERSIONS, cached_form


class ImageDataPart(DataPart):
    """`params` are a `Preprocessing` with a `jpeg_quality`."""

    files = IMAGE_FILES

    def pack(self, params: Any, split: str, data: bytes) -> Record:
        # val is never recompressed, so that training scores it on the pixels that `predict` sees.
        return cached_form(params, params.jpeg_quality if split == "train" else None, data)

    def pack_settings(self, params: Any, split: str) -> str:
        return f"{params!r} {DECODER_VERSIONS}"

    def example_of(self, data: bytes, rules: Any) -> Tensors:
        return {"images": evaluation_view(reduced(data, rules), rules)}

    def as_array(self, data: bytes, rules: Any) -> Pixels:
        return pixels_of(data, rules)
