"""How much a cross-validated model's outputs on val gain from its having trained on val.

They are its own outputs, less those of the folds' models, which never saw those samples. Each
variant of the model is scored with that gain taken off, so its figures are honest estimates.
"""

from pathlib import Path

from safetensors.numpy import load_file, save_file

from paddleline.data.tensors import Tensors

_FILE = "optimism.safetensors"


def write_optimism(optimism: Tensors, model_dir: Path) -> None:
    if optimism:
        save_file(optimism, model_dir / _FILE)


def read_optimism(model_dir: Path) -> Tensors:
    """Empty for a model that has not trained on val."""
    return load_file(model_dir / _FILE) if (model_dir / _FILE).exists() else {}
