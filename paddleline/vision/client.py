"""Prints one line of JSON for each image. Run it with --help."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from paddleline.package.standalone import Model, predict_files
from paddleline.vision.images.decode import MAX_PIXELS, decode_reduced
from paddleline.vision.images.files import IMAGE_FILES
from paddleline.vision.images.masks import to_png

model = Model(Path(__file__).parent / "model.onnx")
sizing = Model(Path(__file__).parent / "resized_size.onnx")


def predict(file: str | Path, top: int = 5) -> dict[str, Any]:
    rules = model.preprocessing
    wanted = resized_size if rules.backend == "fast" else None  # a large JPEG is decoded small
    image = decode_reduced(Path(file).read_bytes(), MAX_PIXELS, rules.value_range, wanted)
    answer = model.answer(photo=image.pixels, size=image.shape, top=[top])
    if "mask" in answer:
        answer["mask"] = b64encode(to_png(answer["mask"])).decode()
    return {"file": str(file)} | answer


def resized_size(size: tuple[int, int]) -> Any:
    return sizing.run(size=size)["resized"].tolist()


if __name__ == "__main__":
    predict_files(predict, IMAGE_FILES)
