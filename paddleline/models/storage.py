"""A model on disk: safetensors beside a JSON description."""

from pathlib import Path

from safetensors.numpy import load_file, save

from paddleline.models.classifier import Classifier
from paddleline.models.cost import count_params, macs_by_weight
from paddleline.models.info import read_info, write_info

WEIGHTS_FILE = "model.safetensors"


def save_model(model: Classifier, folder: Path) -> None:
    cost = {"macs": sum(macs_by_weight(model).values()), "params": count_params(model)}
    write_info(model.info.model_copy(update=cost), folder)
    (folder / WEIGHTS_FILE).write_bytes(save(model.weights()))


def load_model(folder: Path) -> Classifier:
    model = Classifier(read_info(folder))
    model.set_weights(load_file(folder / WEIGHTS_FILE))
    return model
