"""The detector that a run starts from: a pretrained backbone, or an earlier detector."""

from pathlib import Path
from typing import Any

import numpy as np

from paddleline.config.section import given
from paddleline.console import console, warn
from paddleline.data.names import class_finder, some
from paddleline.errors import UserError
from paddleline.models.exported_weights import restore
from paddleline.models.model import Weights, is_within
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.data.info import CacheInfo, ModelInfo
from paddleline.tasks.detection.model.catalog import architecture
from paddleline.tasks.detection.model.detector import BACKBONE, Detector
from paddleline.tasks.detection.model.params import TrainParams
from paddleline.vision.backbones.catalog import HUB_WEIGHTS
from paddleline.vision.backbones.networks import catalog_factory
from paddleline.vision.backbones.starting import (
    TRANSLATORS,
    implied_options,
    with_normalization_of,
)
from paddleline.vision.backbones.weight_files import WeightFile, download_weights, read_weights


def starting_model(params: TrainParams, data: CacheInfo, max_boxes: int = 100) -> Detector:
    backbone = architecture(params.model).backbone
    file = _weights(params, backbone)
    info = ModelInfo(
        architecture=params.model,
        options=params.model_options,
        max_boxes=params.max_boxes or max_boxes,
        nms_iou=params.nms_iou,
        task=TASK,
        classes=data.classes,
        preprocessing=with_normalization_of(file, data.preprocessing),
    )
    if file and file.info and file.info.task == TASK:
        return _continued(earlier_detector(file), info, params.seed, file.name)
    implied = implied_options(backbone, file) if file and not file.info else {}
    model = Detector(info.model_copy(update={"options": implied | info.options}), params.seed)
    if file:
        model.set_weights(_backbone_weights(model, file, implied))
    return model


def starting_teacher(params: TrainParams, student: Detector) -> Detector | None:
    path = given(params.teacher.weights)
    if not path:
        return None
    teacher = earlier_detector(read_weights(path))

    def outline(model: Detector) -> tuple[Any, ...]:
        info = model.info
        return architecture(info.architecture).family, info.preprocessing.shape, info.classes

    if outline(teacher) != outline(student):
        raise UserError(f"train.teacher: {path} must have this model's family, size and classes.")
    return teacher


def earlier_detector(file: WeightFile) -> Detector:
    if not file.info or file.info.task != TASK:
        raise UserError(f"{file.name} is not a detector of an earlier run.")
    model = Detector(file.info)
    if file.origin == "bundle":
        restore(model, file.tensors, Path(file.name))
    else:
        model.set_weights(file.tensors)
    return model


def _weights(params: TrainParams, backbone: str) -> WeightFile | None:
    path = given(params.weights)
    if path:
        return read_weights(path)
    if params.pretrained is False:
        return None
    usual = None if params.use_ssld else HUB_WEIGHTS.get(backbone)
    return download_weights(backbone, params.pretrained or usual or True, params.use_ssld)


def _backbone_weights(model: Detector, file: WeightFile, options: dict[str, Any]) -> Weights:
    """From a classifier's file."""
    if file.origin == "bundle":
        raise UserError(f"{file.name} is a classifier's bundle. Name its folder in results/models.")
    backbone = architecture(model.info.architecture).backbone
    classifier = catalog_factory(backbone, model.info.preprocessing)(1000, **options)
    layout = {key: tuple(tensor.shape) for key, tensor in classifier.state_dict().items()}
    theirs = TRANSLATORS[file.origin](file.tensors, layout)
    wanted = {
        key.removeprefix(f"{BACKBONE}.") for key in model.layout if is_within(key, [BACKBONE])
    }
    keys = [key for key in layout if key in wanted]  # a deformable layer's offsets are new
    for key in keys:
        if key not in theirs or theirs[key].shape != layout[key]:
            raise UserError(f"{file.name} does not fit {backbone}, at {key}. Is `model` right?")
    return {f"{BACKBONE}.{key}": theirs[key] for key in keys}


def _continued(earlier: Detector, info: ModelInfo, seed: int, name: str) -> Detector:
    """Each class keeps what was learned of it, by its name."""
    if earlier.info.architecture != info.architecture:
        raise UserError(f"{name} is a {earlier.info.architecture}. Set train.model to that.")
    changes = {"options": earlier.info.options | info.options, "removed": earlier.info.removed}
    model = Detector(info.model_copy(update=changes), seed)
    named = class_finder(earlier.info.classes)
    places: dict[str | None, int] = {own: row for row, own in enumerate(earlier.info.classes)}
    rows = [places.get(named(own)) for own in info.classes]
    new = [own for own, row in zip(info.classes, rows, strict=True) if row is None]
    console.print(f"The head keeps {len(rows) - len(new):,} classes of {name}, by name.")
    if new:
        warn(f"New classes since {name}: {some(new)}.")
    rows += [len(places)] * model.network.has_background
    columns = len(places) + model.network.has_background

    fresh, weights = model.weights(), earlier.weights()
    if fresh.keys() != weights.keys():
        raise UserError(f"{name} was made with other model_options: {earlier.info.options}.")
    for key in weights:
        is_of_proposals = key.startswith("stack.") and hasattr(model.network, "box_head")
        if ".logits." in key and not is_of_proposals:
            weights[key] = _with_rows(weights[key], fresh[key], rows, columns)
    model.set_weights(weights)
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
