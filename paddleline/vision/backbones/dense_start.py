"""What a model for boxes or masks starts from: a pretrained backbone, or an earlier model."""

from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from paddleline.config.section import given
from paddleline.console import console, warn
from paddleline.data.names import class_finder, some
from paddleline.errors import UserError
from paddleline.models.exported_weights import restore
from paddleline.models.model import Weights
from paddleline.vision.backbones.catalog import HUB_WEIGHTS
from paddleline.vision.backbones.dense_model import DenseModel
from paddleline.vision.backbones.networks import catalog_factory
from paddleline.vision.backbones.weight_files import (
    TRANSLATORS,
    WeightFile,
    download_weights,
    implied_options,
    read_weights,
    with_normalization_of,
)

M = TypeVar("M", bound=DenseModel)


def started(model_class: type[M], info: Any, params: Any) -> M:
    """`params` are the task's `train` section, and `info` describes the model that they ask for."""
    backbone = model_class.parts_of(info.architecture).backbone
    return started_from(starting_weights(params, backbone), model_class, info, params.seed)


def started_from(file: WeightFile | None, model_class: type[M], info: Any, seed: int) -> M:
    backbone = model_class.parts_of(info.architecture).backbone
    rules = with_normalization_of(file, info.preprocessing)
    info = info.model_copy(update={"preprocessing": rules, "pretrained": file and file.pretrained})
    if file and file.info and file.info.task == info.task:
        return _continued(_earlier(model_class, file), info, seed, file)
    implied = implied_options(backbone, file) if file and not file.info else {}
    options = model_class.suited_options(info.architecture) | implied | info.options
    model = model_class(info.model_copy(update={"options": options}), seed)
    if file:
        model.set_weights(_backbone_weights(model, file, implied))
    return model


def starting_teacher(params: Any, student: M) -> M | None:
    path = given(params.teacher.weights)
    if not path:
        return None
    file = read_weights(path)

    def outline(info: Any) -> tuple[Any, ...]:
        return student.parts_of(info.architecture).family, info.classes

    is_of_the_task = file.info and file.info.task == student.info.task
    if not is_of_the_task or outline(file.info) != outline(student.info):
        raise UserError(f"train.teacher: {path} must have this model's family and classes.")
    teacher = _earlier(type(student), file)
    rules = teacher.info.preprocessing.model_copy(update={"size": student.info.preprocessing.size})
    if rules.inputs() != student.info.preprocessing.inputs():
        raise UserError(f"train.teacher: {path} must take as many frames as this model.")
    return teacher.with_weights(teacher.weights(), preprocessing=rules)


def _earlier(model_class: type[M], file: WeightFile) -> M:
    model = model_class(file.info)
    if file.origin == "bundle":
        restore(model, file.tensors, Path(file.name))
    else:
        model.set_weights(file.tensors)
    return model


def starting_weights(params: Any, backbone: str) -> WeightFile | None:
    path = given(params.weights)
    if path:
        return read_weights(path)
    if params.pretrained is False:
        return None
    usual = None if params.use_ssld else HUB_WEIGHTS.get(backbone)
    return download_weights(backbone, params.pretrained or usual or True, params.use_ssld)


def _backbone_weights(model: DenseModel, file: WeightFile, options: dict[str, Any]) -> Weights:
    """From a classifier's file."""
    if file.origin == "bundle":
        raise UserError(f"{file.name} is another task's bundle. Name a folder in results/models.")
    backbone = model.parts_of(model.info.architecture).backbone
    classifier = catalog_factory(backbone, model.info.preprocessing)(1000, **options)
    layout = {key: tuple(tensor.shape) for key, tensor in classifier.state_dict().items()}
    theirs = TRANSLATORS[file.origin](file.tensors, layout)
    prefix = f"{model.backbone_layer}."
    keys = [key for key in layout if prefix + key in model.layout]  # not the classifier's head
    for key in keys:
        if key not in theirs or theirs[key].shape != layout[key]:
            raise UserError(f"{file.name} does not fit {backbone}, at {key}. Is `model` right?")
    return {prefix + key: theirs[key] for key in keys}


def _continued(earlier: M, info: Any, seed: int, file: WeightFile) -> M:
    """Each class keeps what was learned of it, by its name."""
    name = file.name
    if earlier.info.architecture != info.architecture:
        raise UserError(f"{name} is a {earlier.info.architecture}. Set train.model to that.")
    changes = {"options": earlier.info.options | info.options, "removed": earlier.info.removed}
    model = type(earlier)(info.model_copy(update=changes), seed)
    named = class_finder(earlier.info.classes)
    places: dict[str | None, int] = {own: row for row, own in enumerate(earlier.info.classes)}
    rows = [places.get(named(own)) for own in info.classes]
    new = [own for own, row in zip(info.classes, rows, strict=True) if row is None]
    console.print(f"The head keeps {len(rows) - len(new):,} classes of {name}, by name.")
    if new and not file.revision:  # a download was never meant for these classes
        warn(f"New classes since {name}: {some(new)}.")
    columns = len(places) + model.extra_rows()
    rows += range(len(places), columns)

    fresh, weights = model.weights(), earlier.weights()
    if fresh.keys() != weights.keys():
        raise UserError(f"{name} was made with other model_options: {earlier.info.options}.")
    for key in model.class_keys():
        weights[key] = _with_rows(weights[key], fresh[key], rows, columns)
    model.set_weights(weights)
    model.inherits_head = True
    return model


def _with_rows(
    former: np.ndarray, fresh: np.ndarray, rows: list[int | None], columns: int
) -> np.ndarray:
    """A new class starts with no weights, and the bias that an untrained head has."""
    axis = 1 if former.ndim == 2 else 0  # a linear layer has a column for each class
    former = np.moveaxis(former, axis, 0)
    by_anchor = former.reshape(-1, columns, *former.shape[1:])
    result = np.zeros((len(by_anchor), len(rows), *former.shape[1:]), np.float32)
    if former.ndim == 1:
        result[:] = fresh.reshape(result.shape)
    for place, row in enumerate(rows):
        if row is not None:
            result[:, place] = by_anchor[:, row]
    return np.moveaxis(result.reshape(-1, *former.shape[1:]), 0, axis)
