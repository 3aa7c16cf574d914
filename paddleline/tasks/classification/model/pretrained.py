"""Starts a model from existing weights. Only its head may go unmatched."""

from typing import Any

import numpy as np

from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.models.model import Weights, layer_of
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.vision.backbones.catalog import CATALOG
from paddleline.vision.backbones.translate import from_paddleclas, from_pytorch, reshaped
from paddleline.vision.backbones.weight_files import WeightFile

_TRANSLATORS = {"paddleline": reshaped, "pytorch": from_pytorch, "paddleclas": from_paddleclas}


def implied_options(architecture: str, file: WeightFile) -> dict[str, Any]:
    """The model_options that the weights were made with."""
    if file.info:
        return file.info.options
    if architecture in CATALOG and CATALOG[architecture].options.get("depth") in (18, 34):
        # PaddleClas's shallow ResNets have a convolution on their first shortcut; timm's do not.
        return {"projection": any(".short." in key for key in file.tensors)}
    return {}


def load_pretrained(model: Classifier, file: WeightFile, need_head: bool = False) -> None:
    """The head is kept if it fits. With `need_head`, it has to."""
    _warn_of_other_normalization(model, file)
    theirs = _TRANSLATORS[file.origin](file.tensors, model.layout)
    ours = model.weights()
    head = {key for key in (*model.layout, *theirs) if layer_of(key) in model.heads}
    # An earlier run of this architecture may have been pruned.
    narrower = bool(file.info and file.info.architecture == model.info.architecture)

    def misfits(keys: list[str]) -> list[str]:
        return [key for key in keys if not _fits(theirs.get(key), ours.get(key), narrower)]

    body = [key for key in {**ours, **theirs} if key not in head]
    wrong = misfits(body)
    if wrong:
        raise _misfit(model, file, wrong[0], theirs, "Is `model` right?")
    own_head = [key for key in ours if key in head]
    wrong = misfits(own_head)
    meaning = file.info and (file.info.embedding or file.info.classes)
    same_meaning = meaning in (None, model.info.embedding or model.info.classes)
    if need_head and wrong:
        raise _misfit(model, file, wrong[0], theirs, "Its head must fit these classes.")
    if need_head and own_head and not same_meaning:
        raise UserError(f"{file.name} was trained on other classes than this data set has.")
    model.inherits_head = same_meaning and not wrong
    if not model.inherits_head:
        theirs |= {key: _fresh_head(ours[key], theirs.get(key)) for key in own_head}
    model.set_weights({key: theirs[key] for key in ours})


def _fits(theirs: np.ndarray | None, ours: np.ndarray | None, narrower: bool) -> bool:
    if theirs is None or ours is None:
        return False
    return theirs.shape == ours.shape or (narrower and theirs.ndim == ours.ndim)


def _fresh_head(ours: np.ndarray, theirs: np.ndarray | None) -> np.ndarray:
    """Random weights, for as many features as the backbone gives."""
    if theirs is None or ours.ndim == 1 or theirs.ndim != ours.ndim:
        return ours
    return ours[: theirs.shape[0]] if ours.ndim == 2 else ours[:, : theirs.shape[1]]


def _misfit(
    model: Classifier, file: WeightFile, key: str, theirs: Weights, advice: str
) -> UserError:
    shapes = theirs[key].shape if key in theirs else None, model.layout.get(key)
    found, wanted = ("absent" if s is None else "x".join(map(str, s)) for s in shapes)
    return UserError(
        f"{file.name} does not fit {model.info.architecture}: {key} is {found} in the weights "
        f"and {wanted} in the model. {advice}"
    )


def _warn_of_other_normalization(model: Classifier, file: WeightFile) -> None:
    theirs = dict(file.info.preprocessing) if file.info else file.normalization
    for key in ("mean", "std"):
        ours = getattr(model.info.preprocessing, key)
        if not np.allclose(theirs.get(key, ours), ours, atol=1e-3):
            warn(f"The weights were trained with preprocess.{key} {[*theirs[key]]}, not {[*ours]}.")
