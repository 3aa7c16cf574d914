"""Starts a model from timm's weights, found by name on Hugging Face or on disk."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from paddleline.config.preprocess import Preprocessing
from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.models.classifier import Classifier, Weights

_HEAD = ("fc.weight", "fc.bias")
_WEIGHTS_FILE, _CONFIG_FILE = "model.safetensors", "config.json"


def load_pretrained(model: Classifier, source: Path | str, keep_head: bool = False) -> None:
    """`source` is a hub name, a safetensors file or its folder. Only the head may differ."""
    path = source if isinstance(source, Path) else _download(source)
    if path.is_dir():
        _warn_of_other_normalization(path / _CONFIG_FILE, model.info.preprocessing)
        path /= _WEIGHTS_FILE
    ours, theirs = model.weights(), _from_timm(_read(path))
    keys = [key for key in {**ours, **theirs} if keep_head or key not in _HEAD]
    for key in keys:
        if (wanted := _shape(ours, key)) != (found := _shape(theirs, key)):
            raise UserError(
                f"{source} does not fit {model.info.architecture}: {key} is {found} in the "
                f"weights and {wanted} in the model. Is train.model right?"
            )
    model.set_weights({key: theirs[key] for key in keys})


def _shape(weights: Weights, key: str) -> str:
    return "x".join(map(str, weights[key].shape)) if key in weights else "absent"


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download  # slow to import, and seldom needed

    repository = name if "/" in name else f"timm/{name}"
    try:
        files = [hf_hub_download(repository, file) for file in (_CONFIG_FILE, _WEIGHTS_FILE)]
    except Exception as error:  # the hub's own errors, and those of its HTTP client
        raise UserError(
            f"train.pretrained: cannot download {repository} ({str(error).splitlines()[0]}). "
            f"Check the name, or put a folder that holds its {_WEIGHTS_FILE} in train.weights."
        ) from None
    return Path(files[0]).parent


def _read(path: Path) -> Weights:
    try:
        return load_file(path)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist.") from None
    except (SafetensorError, TypeError) as error:  # TypeError: a data type that NumPy lacks
        raise UserError(f"{path} is not a whole safetensors file of floats ({error}).") from None


def _from_timm(weights: Weights) -> Weights:
    return {
        key.replace("running_mean", "_mean").replace("running_var", "_variance"): (
            values.T if values.ndim == 2 else values  # PyTorch stores linear layers transposed
        ).astype(np.float32)
        for key, values in weights.items()
        if not key.endswith("num_batches_tracked")
    }


def _warn_of_other_normalization(config: Path, rules: Preprocessing) -> None:
    if not config.exists():
        return
    try:
        theirs = json.loads(config.read_bytes()).get("pretrained_cfg", {})
    except ValueError as error:
        raise UserError(f"{config} is damaged ({error}).") from None
    for key, ours in (("mean", rules.mean), ("std", rules.std)):
        if not np.allclose(theirs.get(key, ours), ours, atol=1e-3):
            warn(f"The weights were trained with preprocess.{key} {theirs[key]}, not {[*ours]}.")
