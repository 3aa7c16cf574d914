"""The model and the teacher that a run starts from."""

from paddleline.config.preprocess import Preprocessing
from paddleline.config.section import given
from paddleline.config.train import TeacherParams, TrainParams, WeightParams
from paddleline.console import warn
from paddleline.data.cache import CacheInfo
from paddleline.errors import UserError
from paddleline.models.catalog import CATALOG, HUB_WEIGHTS, TIMM_WEIGHTS, has_published_weights
from paddleline.models.classifier import Classifier
from paddleline.models.info import ModelInfo
from paddleline.models.own_code import OwnCode
from paddleline.models.pretrained import implied_options, load_pretrained
from paddleline.models.sizing import size_obstacle, takes_size
from paddleline.models.weight_files import WeightFile, download_weights, read_weights
from paddleline.tasks.multi_label import MultiLabel
from paddleline.tasks.retrieval import Retrieval
from paddleline.training.schedules import image_size


def starting_model(params: TrainParams, data: CacheInfo) -> Classifier:
    info = ModelInfo(architecture=params.model, **dict(data))
    if params.task == Retrieval.name:
        if data.task == MultiLabel.name:
            raise UserError("train.task is retrieval, which needs one label per image.")
        info = info.model_copy(update={"task": Retrieval.name, "embedding": params.embedding})
    path = given(params.code)
    code = OwnCode.find(params.model, path) if path and params.model not in CATALOG else None
    file = _weights(params, params.model)
    if not file and params.pretrained is None and has_published_weights(params.model):
        warn(
            f"{params.model} starts at random. Set train.pretrained to "
            f"{HUB_WEIGHTS.get(params.model, 'true')} for its usual weights, or to false."
        )
    need_head = not params.epochs and not params.solve_head
    model = _build(_own_preprocessing(info, file), params, file, code, params.seed, need_head)
    size = info.preprocessing.size
    if (first := image_size(params, size, 1)) < size and not takes_size(model, first):
        raise UserError(f"{params.model} cannot take images of {first} px. See train.start_size.")
    return model


def pretrained_model(network: str, data: CacheInfo, size: int) -> Classifier:
    """With its usual weights from the hub, and a new head."""
    params = TrainParams(model=network, pretrained=HUB_WEIGHTS[network])
    return starting_model(params, data.at_size(size))


def starting_teacher(params: TrainParams, student: Classifier) -> Classifier | None:
    teacher: TeacherParams = params.teacher
    if not (file := _weights(teacher, teacher.model or "")):
        return None
    # A weights folder never chooses code to run, so it may name only a model of the catalog.
    stored = file.info.architecture if file.info and file.info.architecture in CATALOG else None
    if not (name := teacher.model or stored):
        raise UserError(f"train.teacher.model must say which model {file.name} belongs to.")
    changes: dict[str, object] = {"architecture": name}
    if file.info:
        changes["preprocessing"] = file.info.preprocessing
    if student.info.embedding is not None:  # any model's features say which images are alike
        changes["embedding"] = (file.info and file.info.embedding) or 0
    path = given(params.code)
    code = OwnCode.find(name, path) if path and name not in CATALOG else None
    return _build(student.info.model_copy(update=changes), teacher, file, code, 0, need_head=True)


def _weights(params: WeightParams, architecture: str) -> WeightFile | None:
    if path := given(params.weights):
        return read_weights(path)
    if params.pretrained:
        return download_weights(architecture, params.pretrained, params.use_ssld)
    if params.pretrained is None and architecture in TIMM_WEIGHTS:
        return download_weights(architecture, True, ssld=False)
    return None


def _own_preprocessing(info: ModelInfo, file: WeightFile | None) -> ModelInfo:
    """timm's networks take their weights' mean and std, unless the user has set others."""
    rules, usual = info.preprocessing, Preprocessing()
    is_usual = (rules.mean, rules.std) == (usual.mean, usual.std)
    if not file or info.architecture not in TIMM_WEIGHTS or not is_usual:
        return info
    own = {key: file.normalization[key] for key in file.normalization.keys() & {"mean", "std"}}
    return info.model_copy(update={"preprocessing": Preprocessing(**dict(rules) | own)})


def _build(
    info: ModelInfo,
    params: WeightParams,
    file: WeightFile | None,
    code: OwnCode | None,
    seed: int,
    need_head: bool,
) -> Classifier:
    implied = implied_options(info.architecture, file) if file else {}
    removed = file.info.removed if file and file.info else []
    changes = {"options": implied | params.model_options, "removed": removed}
    model = Classifier(info.model_copy(update=changes), seed, code)
    if file:
        load_pretrained(model, file, need_head)
    _require_fit(model)
    return model


def _require_fit(model: Classifier) -> None:
    name, size = model.info.architecture, model.info.preprocessing.size
    if cause := size_obstacle(model):
        raise UserError(f"{name} cannot take images of {size} px ({cause}). See preprocess.size.")
    shape = model.probe().shape
    if len(shape) != 2 or (model.info.embedding is None and shape[1] != len(model.info.classes)):
        raise UserError(f"{name} must give one row of class logits per image, not {shape[1:]}.")
