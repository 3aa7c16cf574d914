"""Prints one line of JSON for each text. Run it with --help."""

from pathlib import Path
from typing import Any

from paddleline.data.tensors import stack
from paddleline.package.standalone import Model
from paddleline.tasks.tagging.data.spans import described, spans_of
from paddleline.tasks.tagging.data.words import words_of
from paddleline.tasks.text.command_line import predict_texts

model = Model(Path(__file__).parent / "model.onnx")


def predict(text: str, top: int = 5) -> dict[str, Any]:
    words, size = words_of(text, model.preprocessing), model.preprocessing.size
    windows = [stack([words.window(start, size)]) for start in words.window_starts(size)]
    logits = words.logits([model.run(**window)["logits"][0] for window in windows], size)
    spans, scores = spans_of(logits, words.bounds, model.metadata["eagerness"])
    return {"spans": described(text, spans, scores, model.metadata["classes"])}


if __name__ == "__main__":
    predict_texts(predict)
