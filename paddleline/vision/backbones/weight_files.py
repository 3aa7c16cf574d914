"""Finds weights by name or by path, and reads them without running anything that they hold."""

import hashlib
import os
import pickle
import re
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from paddleline.config.stored import read_json
from paddleline.errors import UserError
from paddleline.models import torch_files
from paddleline.models.hub import LOCK_FILE, HubRepository, pin
from paddleline.models.info import INFO_FILE, PADDLE_FILES, WEIGHTS_FILE, described_in
from paddleline.vision.backbones.catalog import (
    CATALOG,
    HUB_WEIGHTS,
    SSLD,
    TIMM_WEIGHTS,
    has_published_weights,
)
from paddleline.vision.backbones.translate import from_paddleclas, from_pytorch, reshaped
from paddleline.vision.images.params import Preprocessing

PADDLECLAS_URL = "https://paddle-imagenet-models-name.bj.bcebos.com/dygraph"
_LEGENDARY = re.compile(r"ResNet\d+(_vd)?|MobileNetV[13].*|PPLCNet.*|VGG.*|InceptionV3")
_ON_THE_HUB = TIMM_WEIGHTS | {"DINOv2_small": HUB_WEIGHTS["DINOv2_small"]}  # not in PaddleClas
_CONFIG_FILE = "config.json"  # timm's holds the preprocessing
_PREPROCESSOR_FILE = "preprocessor_config.json"  # transformers' does
_ARRAY_MAKERS = re.compile(
    r"numpy:(ndarray|dtype)|numpy\._?core\.(multiarray:_reconstruct|numeric:_frombuffer)"
    r"|_codecs:encode|collections:OrderedDict"
)

Rules = TypeVar("Rules", bound=Preprocessing)

TRANSLATORS = {"paddleline": reshaped, "pytorch": from_pytorch, "paddleclas": from_paddleclas}


@dataclass(frozen=True)
class WeightFile:
    name: str  # as the user gave it
    origin: Literal["paddleline", "bundle", "pytorch", "paddleclas"]
    tensors: dict[str, np.ndarray]
    info: Any = None  # the description of an earlier run
    normalization: dict[str, Any] = field(default_factory=dict)  # mean and std, where known
    revision: str | None = None  # of a download, after its name

    @property
    def pretrained(self) -> str | None:
        """The download that these weights go back to."""
        return self.revision or (self.info and self.info.pretrained)


def read_weights(path: Path, name: str | None = None) -> WeightFile:
    """`path` is a file of weights, the folder of a safetensors file, or a bundle."""
    name = name or str(path)
    info = described_in(path)
    if info and not (path / WEIGHTS_FILE).exists():
        return WeightFile(name, "bundle", _bundles_parameters(path, info), info)
    file = path / WEIGHTS_FILE if path.is_dir() else path
    if not file.is_file():
        raise UserError(f"{file} does not exist.")
    if file.suffix.lower() == ".pdparams":
        tensors = _read_pdparams(file)
        is_vit = any(key.endswith("cls_token") for key in tensors)
        normalization = dict.fromkeys(("mean", "std"), (0.5, 0.5, 0.5)) if is_vit else {}
        return WeightFile(name, "paddleclas", tensors, normalization=normalization)
    if file.suffix.lower() in torch_files.SUFFIXES:
        return WeightFile(name, "pytorch", torch_files.read_torch_file(file))
    try:
        tensors = load_file(file)
    except (SafetensorError, TypeError) as error:  # TypeError: a data type that NumPy lacks
        raise UserError(f"{file} is not a whole safetensors file of floats ({error}).") from None
    if info:
        return WeightFile(name, "paddleline", tensors, info)
    if (file.parent / INFO_FILE).is_file():
        raise UserError(f"{file} is part of an earlier run. Name its folder, {file.parent}.")
    return WeightFile(name, "pytorch", tensors, normalization=_normalization(path))


def download_weights(architecture: str, pretrained: str | Literal[True], ssld: bool) -> WeightFile:
    """`pretrained` is a Hugging Face name, or True for the architecture's own weights."""
    name = _ON_THE_HUB.get(architecture) if pretrained is True else pretrained
    if not name and not has_published_weights(architecture):
        raise UserError(f"pretrained: {architecture} has no published weights.")
    if not name and ssld and architecture not in SSLD:
        raise UserError(
            f"use_ssld: PaddleClas has no distilled weights of {architecture}. Set it to false, "
            f"or choose from {', '.join(SSLD)}."
        )
    if name:
        return _downloaded(name, _from_hub)
    return download_file(paddleclas_url(architecture, ssld))


def download_file(url: str) -> WeightFile:
    return _downloaded(url, _from_url)


def _downloaded(source: str, fetch: Callable[[str], tuple[Path, str]]) -> WeightFile:
    try:
        path, revision = fetch(source)
    except Exception as error:  # the clients' own errors, and those of their HTTP libraries
        raise UserError(
            f"pretrained: cannot download {source} ({str(error).splitlines()[0]}). "
            "Check the name and the network and run again, or download it elsewhere and put its "
            "path in `weights`."
        ) from None
    return replace(read_weights(path, source), revision=revision)


def paddleclas_url(architecture: str, ssld: bool) -> str:
    name = architecture.removesuffix("_last_stage_stride1")
    folder = "legendary_models/" if _LEGENDARY.fullmatch(name) else ""
    site = os.environ.get("PADDLELINE_PADDLECLAS_URL", PADDLECLAS_URL)
    variant = "_ssld" if ssld else ""
    return f"{site}/{folder}{name}{variant}_pretrained.pdparams"


def _bundles_parameters(folder: Path, info: Any) -> dict[str, np.ndarray]:
    if not all((folder / file).exists() for file in PADDLE_FILES):
        kind = "is INT8" if info.precision == "int8" else "has only ONNX"
        raise UserError(
            f"{folder} {kind}, so it holds no weights to train. Name a float variant of its run, "
            "such as results/export/base or results/models/base."
        )
    from paddleline.models.exported_weights import exported_parameters

    return exported_parameters(folder)


def _from_hub(name: str) -> tuple[Path, str]:
    """The folder, and the name with its revision."""
    from huggingface_hub.errors import EntryNotFoundError  # slow to import, and seldom needed

    repository = HubRepository(name if "/" in name else f"timm/{name}")
    files = [repository.file(file) for file in (_CONFIG_FILE, WEIGHTS_FILE)]
    if "pretrained_cfg" not in read_json(files[0]):
        with suppress(EntryNotFoundError):
            repository.file(_PREPROCESSOR_FILE)
    return files[0].parent, str(repository)


def _from_url(url: str) -> tuple[Path, str]:
    """A plain file has no revisions, so its checksum stands for one."""
    from paddle.utils.download import WEIGHTS_HOME, get_path_from_url

    with redirect_stdout(None):  # into the cache that PaddleClas fills too
        file = Path(get_path_from_url(url, WEIGHTS_HOME, decompress=False))
    checksum = hashlib.sha256(file.read_bytes()).hexdigest()
    if pin(file.name, checksum) != checksum:
        raise ValueError(f"it has changed. To accept that, delete its line in {LOCK_FILE}")
    return file, f"{file.name}@{checksum}"


def _normalization(folder: Path) -> dict[str, Any]:
    processor = _settings_in(folder / _PREPROCESSOR_FILE)
    own = {key: processor[f"image_{key}"] for key in ("mean", "std") if f"image_{key}" in processor}
    return own | _settings_in(folder / _CONFIG_FILE).get("pretrained_cfg", {})


def _settings_in(file: Path) -> Any:
    try:
        return read_json(file) if file.is_file() else {}
    except ValueError as error:
        raise UserError(f"{file} is damaged ({error}).") from None


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not _ARRAY_MAKERS.fullmatch(f"{module}:{name}"):
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return super().find_class(module.replace("numpy.core", "numpy._core"), name)


def _read_pdparams(file: Path) -> dict[str, np.ndarray]:
    try:
        with file.open("rb") as stream:
            stored = _ArraysOnly(stream, encoding="latin1").load()
        return {key: value for key, value in stored.items() if isinstance(value, np.ndarray)}
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise UserError(f"{file} is not a whole file of plain weights ({error}).") from None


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
