"""What a file of weights says about the network and the preprocessing that it needs."""

from typing import Any, TypeVar

from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.backbones.translate import from_paddleclas, from_pytorch, reshaped
from paddleline.vision.backbones.weight_files import WeightFile
from paddleline.vision.images.params import Preprocessing

Rules = TypeVar("Rules", bound=Preprocessing)

TRANSLATORS = {"paddleline": reshaped, "pytorch": from_pytorch, "paddleclas": from_paddleclas}


def implied_options(architecture: str, file: WeightFile) -> dict[str, Any]:
    """The model_options that the weights were made with."""
    if file.info:
        return file.info.options
    if architecture in CATALOG and CATALOG[architecture].options.get("depth") in (18, 34):
        # PaddleClas's shallow ResNets have a convolution on their first shortcut; timm's do not.
        return {"projection": any(".short." in key for key in file.tensors)}
    return {}


def with_normalization_of(file: WeightFile | None, rules: Rules) -> Rules:
    """A network takes its weights' mean and std, unless the user has set others."""
    usual = Preprocessing()
    is_usual = (rules.mean, rules.std) == (usual.mean, usual.std)
    return normalized_as(file, rules) if file and is_usual else rules


def normalized_as(file: WeightFile, rules: Rules) -> Rules:
    usual = dict(Preprocessing())
    own = {key: file.normalization.get(key, usual[key]) for key in ("mean", "std")}
    return type(rules)(**dict(rules) | own)
