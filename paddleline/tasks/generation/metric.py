"""KID between made images and real ones, class by class where there are classes."""

from collections.abc import Iterator

import numpy as np

from paddleline.data.tensors import Tensors
from paddleline.generative.features import features
from paddleline.generative.judge import judged
from paddleline.generative.kid import Groups, kid_terms, variety_terms
from paddleline.generative.metric import KidMetric
from paddleline.generative.pictures import as_pixels, decode_png
from paddleline.models.metric import Records
from paddleline.tasks.generation.data.part import SamplerInfo
from paddleline.vision.images.decode import Pixels


def made_images(outputs: Tensors) -> Iterator[Pixels]:
    if "pictures" in outputs:
        return map(decode_png, outputs["pictures"])
    return map(as_pixels, outputs["planes"])


class SampleKid(KidMetric):
    def records(self, outputs: Tensors, targets: Tensors, info: SamplerInfo) -> Records:
        rules = info.preprocessing
        return {
            "made": features(made_images(outputs), rules.size),
            "real": features((opened(rules) for opened in targets["images"]), rules.size),
            "class": targets["classes"] * bool(rules.conditions),
        }

    def settled(self, records: Records, detailed: bool = True) -> Records:
        made, real = records["made"], records["real"]
        classes = 1.0 * (records["class"][:, None] == np.unique(records["class"]))
        groups = Groups(classes, classes)
        terms = {"kid": kid_terms(made, real, groups)}
        if detailed:
            terms["variety"] = variety_terms(made, real, groups)
        if detailed and classes.shape[1] > 1:
            of_made, _ = judged(made, real, classes)
            terms["recognised"] = 1.0 * (of_made.argmax(1) == classes.argmax(1))
        return terms


PART = SampleKid()
