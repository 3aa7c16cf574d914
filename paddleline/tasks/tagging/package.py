"""A tagger's ONNX file gives logits. Its client finds words and spans, as that takes the text."""

from pathlib import Path

from paddleline.deploy.standalone import PackagePart


class TaggerPackage(PackagePart):
    client = Path(__file__).with_name("client.py")
    libraries = ("tokenizers",)


PART = TaggerPackage()
