"""The model as a Python package. Its client cuts and joins the tiles."""

from pathlib import Path

from paddleline.deploy.standalone import PackagePart
from paddleline.vision.package import DECODERS


class TranslatorPackage(PackagePart):
    client = Path(__file__).with_name("client.py")
    libraries = DECODERS


PART = TranslatorPackage()
