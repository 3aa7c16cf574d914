"""The model and the teacher that a run starts from."""

from paddleline.config.section import given
from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.models.own_code import OwnCode
from paddleline.tasks.classification import MULTI_LABEL, RETRIEVAL
from paddleline.tasks.classification.data.part import CacheInfo, ImageClassifierInfo
from paddleline.tasks.classification.model.classifier import Classifier
from paddleline.tasks.classification.model.params import (
    TeacherParams,
    TrainParams,
    WeightParams,
    image_size,
)
from paddleline.tasks.classification.model.pretrained import load_pretrained
from paddleline.vision.backbones.catalog import (
    CATALOG,
    HUB_WEIGHTS,
    TIMM_WEIGHTS,
    has_published_weights,
)
from paddleline.vision.backbones.image_model import size_obstacle, takes_size
from paddleline.vision.backbones.weight_files import (
    WeightFile,
    download_weights,
    implied_options,
    normalized_as,
    read_weights,
    with_normalization_of,
)


def starting_model(params: TrainParams, data: CacheInfo) -> Classifier:
    info = ImageClassifierInfo(architecture=params.model, **dict(data))
    if params.task == RETRIEVAL:
        if data.task == MULTI_LABEL:
            raise UserError("train.task is retrieval, which needs one label per image.")
        info = info.model_copy(update={"task": RETRIEVAL, "embedding": params.embedding})
    path = given(params.code)
    code = OwnCode.find(params.model, path) if path and params.model not in CATALOG else None
    file = _weights(params, params.model)
    if not file and params.pretrained is None and has_published_weights(params.model):
        warn(
            f"{params.model} starts at random. Set train.pretrained to "
            f"{HUB_WEIGHTS.get(params.model, 'true')} for its usual weights, or to false."
        )
    need_head = not params.epochs and not params.solve_head
    rules = with_normalization_of(file, info.preprocessing)
    info = info.model_copy(update={"preprocessing": rules})
    model = _build(info, params, file, code, params.seed, need_head)
    size = info.preprocessing.nominal_size
    first = image_size(params, size, 1)
    if first < size and not takes_size(model, first):
        raise UserError(f"{params.model} cannot take images of {first} px. See train.start_size.")
    return model


def pretrained_model(network: str, data: CacheInfo, size: int) -> Classifier:
    """With its usual weights from the hub, and a new head."""
    params = TrainParams(model=network, pretrained=HUB_WEIGHTS[network])
    return starting_model(params, data.at_size(size))


def starting_teacher(params: TrainParams, student: Classifier) -> Classifier | None:
    teacher: TeacherParams = params.teacher
    file = _weights(teacher, teacher.model or "")
    if not file:
        return None
    # A weights folder never chooses code to run, so it may name only a model of the catalog.
    stored = file.info.architecture if file.info and file.info.architecture in CATALOG else None
    name = teacher.model or stored
    if not name:
        raise UserError(f"train.teacher.model must say which model {file.name} belongs to.")
    changes: dict[str, object] = {"architecture": name}
    if file.info:
        changes["preprocessing"] = file.info.preprocessing
    elif file.normalization or not given(teacher.weights):  # a download without any has ImageNet's
        changes["preprocessing"] = normalized_as(file, student.info.preprocessing)
    if student.info.embedding is not None:  # any model's features say which images are alike
        changes["embedding"] = (file.info and file.info.embedding) or 0
    path = given(params.code)
    code = OwnCode.find(name, path) if path and name not in CATALOG else None
    return _build(student.info.model_copy(update=changes), teacher, file, code, 0, need_head=True)


def _weights(params: WeightParams, architecture: str) -> WeightFile | None:
    path = given(params.weights)
    if path:
        return read_weights(path)
    if params.pretrained:
        return download_weights(architecture, params.pretrained, params.use_ssld)
    if params.pretrained is None and architecture in TIMM_WEIGHTS:
        return download_weights(architecture, True, ssld=False)
    return None


def _build(
    info: ImageClassifierInfo,
    params: WeightParams,
    file: WeightFile | None,
    code: OwnCode | None,
    seed: int,
    need_head: bool,
) -> Classifier:
    implied = implied_options(info.architecture, file) if file else {}
    removed = file.info.removed if file and file.info else []
    changes: dict[str, object] = {"options": implied | params.model_options, "removed": removed}
    changes["pretrained"] = file and file.pretrained
    model = Classifier(info.model_copy(update=changes), seed, code)
    if file:
        load_pretrained(model, file, need_head)
    _require_fit(model)
    return model


def _require_fit(model: Classifier) -> None:
    name = model.info.architecture
    cause = size_obstacle(model)
    if cause:
        size = model.info.preprocessing.size_in_words()
        raise UserError(f"{name} cannot take images of {size} ({cause}). See preprocess.size.")
    shape = model.probe().shape
    if len(shape) != 2 or (model.info.embedding is None and shape[1] != len(model.info.classes)):
        raise UserError(f"{name} must give one row of class logits per image, not {shape[1:]}.")
