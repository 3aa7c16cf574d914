"""A model on disk: safetensors beside a JSON description."""

from pathlib import Path
from typing import Protocol, runtime_checkable

from safetensors.numpy import load_file, save

from paddleline.config.stored import write_json
from paddleline.config.tasks import load_part
from paddleline.errors import UserError
from paddleline.models.cost import count_params, macs_by_weight
from paddleline.models.info import HISTORY_FILE, ONNX_FILE, WEIGHTS_FILE, read_info, write_info
from paddleline.models.model import Model
from paddleline.models.own_code import OwnCode

_CODE_FOLDER = "code"


@runtime_checkable
class _ModelPart(Protocol):
    """As much of training's `ModelPart` as this lower layer needs."""

    model_class: type[Model]


def save_model(model: Model, folder: Path) -> None:
    cost = {"macs": sum(macs_by_weight(model).values()), "params": count_params(model)}
    write_info(model.info.model_copy(update=cost), folder)
    (folder / WEIGHTS_FILE).write_bytes(save(model.weights()))
    if model.history:
        write_json(folder / HISTORY_FILE, {"epochs": model.history})
    if model.code:
        model.code.copy_to(folder / _CODE_FOLDER)


def load_model(folder: Path) -> Model:
    """For our own results only: it runs any code that is stored with the model."""
    if (folder / ONNX_FILE).exists() and not (folder / WEIGHTS_FILE).exists():
        raise UserError(f"{folder} holds an ONNX model, which cannot be trained or pruned.")
    code = (folder / _CODE_FOLDER).resolve()
    info = read_info(folder)
    model_class = load_part(info.task, "model", _ModelPart).model_class
    model = model_class(info, code=OwnCode(code, code) if code.exists() else None)
    model.set_weights(load_file(folder / WEIGHTS_FILE))
    return model
