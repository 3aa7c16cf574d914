"""Starts a model from existing weights. Only its head may go unmatched."""

from pathlib import Path

import numpy as np

from paddleline.console import console, warn
from paddleline.data.names import class_finder, some
from paddleline.errors import UserError
from paddleline.models.exported_weights import restore
from paddleline.models.model import Weights, layer_of
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.vision.backbones.catalog import TRIMMED
from paddleline.vision.backbones.translate import reshaped
from paddleline.vision.backbones.weight_files import TRANSLATORS, WeightFile

_VIEW_KEYS = ("size", "resize", "fit", "backend", "interpolation")


def load_pretrained(model: Classifier, file: WeightFile, need_head: bool = False) -> None:
    """The head is kept if it fits. With `need_head`, it has to.

    Of an earlier run's head, each class keeps its row.
    """
    _warn_of_other_preprocessing(model, file)
    theirs = _translated(file, model)
    ours = model.weights()
    head = {key for key in (*model.layout, *theirs) if layer_of(key) in model.heads}
    # An earlier run of this architecture may have been pruned.
    narrower = bool(file.info and file.info.architecture == model.info.architecture)

    def misfits(keys: list[str]) -> list[str]:
        return [key for key in keys if not _fits(theirs.get(key), ours.get(key), narrower)]

    is_trimmed = model.info.architecture in TRIMMED
    body = [key for key in (ours if is_trimmed else ours | theirs) if key not in head]
    wrong = misfits(body)
    if wrong:
        raise _misfit(model, file, wrong[0], theirs, "Is `model` right?")
    own_head = [key for key in ours if key in head]
    meaning = file.info and (file.info.embedding or file.info.classes)
    same_meaning = meaning in (None, model.info.embedding or model.info.classes)
    rows: list[int | None] = []
    if not same_meaning and file.info.embedding is None and model.info.embedding is None:
        rows = _former_rows(model, file, need_head)
        same_meaning = bool(rows)
        theirs |= {key: _with_rows(theirs[key], rows) for key in own_head if rows and key in theirs}
    wrong = misfits(own_head)
    if need_head and wrong:
        raise _misfit(model, file, wrong[0], theirs, "Its head must fit these classes.")
    if need_head and own_head and not same_meaning:
        raise UserError(f"{file.name} was trained on other classes than this data set has.")
    model.inherits_head = same_meaning and not wrong
    model.has_new_classes = None in rows
    if not model.inherits_head:
        theirs |= {key: _fresh_head(ours[key], theirs.get(key)) for key in own_head}
    model.set_weights({key: theirs[key] for key in ours})


def _translated(file: WeightFile, model: Classifier) -> Weights:
    if file.origin != "bundle":
        return TRANSLATORS[file.origin](file.tensors, model.layout)
    if file.info.architecture != model.info.architecture:
        raise UserError(f"{file.name} is a {file.info.architecture}. Set `model` to that.")
    former = Classifier(file.info, code=model.code)
    restore(former, file.tensors, Path(file.name))
    return reshaped(former.weights(), model.layout)


def _former_rows(model: Classifier, file: WeightFile, need_head: bool) -> list[int | None]:
    """For each class, its row in the earlier head. Empty if that has none of them."""
    named = class_finder(file.info.classes)
    places: dict[str | None, int] = {name: row for row, name in enumerate(file.info.classes)}
    rows = [places.get(named(name)) for name in model.info.classes]
    new = [name for name, row in zip(model.info.classes, rows, strict=True) if row is None]
    kept = set(rows)
    gone = [name for row, name in enumerate(file.info.classes) if row not in kept]
    if new and need_head:
        raise UserError(f"{file.name} was trained on other classes: it lacks {some(new)}.")
    if len(new) == len(rows):
        warn(f"{file.name} has none of these classes, so its head is not used.")
        return []
    console.print(f"The head keeps {len(rows) - len(new):,} classes of {file.name}, by name.")
    changes = {"New classes": new, "Classes that are gone": gone}
    for title, names in changes.items():
        if names:
            warn(f"{title} since {file.name}: {some(names)}.")
    return rows


def _with_rows(values: np.ndarray, rows: list[int | None]) -> np.ndarray:
    """A new class starts from the mean of the others, so it neither wins nor loses at first."""
    axis = 1 if values.ndim == 2 else 0  # a linear layer has a column for each class
    with_mean = np.concatenate([values, values.mean(axis, keepdims=True)], axis)
    return with_mean.take([-1 if row is None else row for row in rows], axis)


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


def _warn_of_other_preprocessing(model: Classifier, file: WeightFile) -> None:
    theirs = dict(file.info.preprocessing) if file.info else file.normalization
    for key in ("mean", "std"):
        ours = getattr(model.info.preprocessing, key)
        if not np.allclose(theirs.get(key, ours), ours, atol=1e-3):
            warn(f"The weights were trained with preprocess.{key} {[*theirs[key]]}, not {[*ours]}.")
    if file.info:
        former = file.info.preprocessing.model_dump(mode="json")
        current = model.info.preprocessing.model_dump(mode="json")
        changed = [key for key in _VIEW_KEYS if former[key] != current[key]]
        if changed:
            changes = "; ".join(f"preprocess.{k} {former[k]}, not {current[k]}" for k in changed)
            warn(f"The weights were trained with {changes.replace('None', 'null')}.")
