"""The tiny data set and model of `doctor --gpu`."""

from pathlib import Path

from PIL import Image

from paddleline.data.cache import open_cache
from paddleline.data.pack import digest_of
from paddleline.image_labels.images import open_source
from paddleline.sources.filenames import Split
from paddleline.sources.manifest import Manifest, Sample
from paddleline.sources.packing import pack_cache
from paddleline.tasks.classification import SINGLE_LABEL
from paddleline.tasks.classification.data.part import ImageClassifierInfo
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.params import FitParams
from paddleline.training.trial_run import Trial
from paddleline.vision.images.params import PreprocessParams

IMAGES = 64
NETWORK = {"width": 16, "depths": (1, 1, 1, 1)}


def tiny_trial(folder: Path) -> Trial:
    rules = PreprocessParams(size=32)
    samples = []
    for number, pixels in enumerate(rules.example_inputs(IMAGES)["images"]):
        file = folder / f"{number}.png"
        Image.fromarray(pixels).save(file)
        split: Split = "train" if number % 4 else "val"
        samples.append(Sample(file.name, digest_of(file.read_bytes()), split, (number % 3,)))
    manifest = Manifest(SINGLE_LABEL, ["a", "b", "c"], samples)
    pack_cache(manifest, open_source(folder), rules, folder / "cache", folder / "memo")
    data = open_cache(folder / "cache")
    info = ImageClassifierInfo(architecture="convnext_atto", options=NETWORK, **dict(data.info))
    params = FitParams(
        epochs=1, batch_size=16, optimizer="momentum", lr=1e-3, kernels="fp32", processes=1
    )
    return Trial(data, lambda: Classifier(info), params)
