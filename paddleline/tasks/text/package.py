"""A text classifier as one ONNX file, whose metadata holds its tokenizer."""

from pathlib import Path

from paddleline.classifiers.answer_graph import LabelPackage


class TextPackage(LabelPackage):
    client = Path(__file__).with_name("client.py")
    libraries = ("tokenizers",)


PART = TextPackage()
