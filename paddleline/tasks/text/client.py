"""Prints one line of JSON for each text. Run it with --help."""

from pathlib import Path
from typing import Any

from paddleline.package.standalone import Model
from paddleline.tasks.text.command_line import predict_texts
from paddleline.tasks.text.data.tokenizer import cut_to_size

model = Model(Path(__file__).parent / "model.onnx")


def predict(text: str, top: int = 5) -> dict[str, Any]:
    tokens, is_cut = cut_to_size(text, model.preprocessing)
    answer = model.answer(top=[top], **{name: [ids] for name, ids in tokens.items()})
    return answer | ({"truncated": True} if is_cut else {})


if __name__ == "__main__":
    predict_texts(predict)
