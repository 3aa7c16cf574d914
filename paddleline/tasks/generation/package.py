"""The generator as a Python package."""

from pathlib import Path

from paddleline.deploy.standalone import PackagePart


class SamplerPackage(PackagePart):
    client = Path(__file__).with_name("client.py")
    libraries = ("opencv-python-headless",)


PART = SamplerPackage()
