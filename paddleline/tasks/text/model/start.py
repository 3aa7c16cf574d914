"""What a model for texts starts from: a pretrained encoder, or an earlier model's."""

from pathlib import Path
from typing import Any, TypeVar

from safetensors.numpy import load_file

from paddleline.config.section import given
from paddleline.config.tasks import folder_of
from paddleline.console import console
from paddleline.data.cache import Cache, data_part
from paddleline.errors import UserError
from paddleline.models.exported_weights import exported_parameters, restore
from paddleline.models.info import PADDLE_FILES, WEIGHTS_FILE, described_in
from paddleline.tasks.text import PAIR_MARK
from paddleline.tasks.text.data.tokenizer import tokenizer_of
from paddleline.tasks.text.model.checkpoints import (
    Checkpoint,
    pretrained_checkpoint,
    read_checkpoint,
)
from paddleline.tasks.text.model.encoder_model import EncoderModel
from paddleline.tasks.text.model.params import TrainParams

M = TypeVar("M", bound=EncoderModel)

_COUNTED_TEXTS = 5000


def started(model_class: type[M], params: TrainParams, data: Cache) -> M:
    """With a new head."""
    path = given(params.weights)
    earlier = described_in(path) if path else None
    if path and earlier:
        name = earlier.architecture
        checkpoint = _of_earlier(model_class, earlier, path, data.info.task)
    else:
        name = path.name.replace(":", "-") if path else params.model
        checkpoint = read_checkpoint(path) if path else pretrained_checkpoint(params.model)
    rules = data.info.preprocessing
    if rules.size > checkpoint.shape["positions"]:
        most = checkpoint.shape["positions"]
        raise UserError(f"{name} takes up to {most} tokens. Lower preprocess.size.")
    is_of_pairs = PAIR_MARK in (data.train if len(data.train) else data.val).text(0)
    info = data_part(data.info.task).model_info(
        architecture=name,
        pretrained=checkpoint.pretrained,
        options=checkpoint.shape | params.model_options,
        task=data.info.task,
        classes=data.info.classes,
        preprocessing=rules.model_copy(
            update={"tokenizer": checkpoint.tokenizer, "pairs": is_of_pairs}
        ),
    )
    model = model_class(info, params.seed)
    weights = {f"encoder.{key}": values for key, values in checkpoint.weights.items()}
    odd = weights.keys() ^ {key for key in model.layout if key.startswith("encoder.")}
    if odd:
        raise UserError(f"{name} does not fit the encoder, at {min(odd)}.")
    model.set_weights(weights)
    return model


def say_share_cut_off(data: Cache, rules: Any) -> None:
    tokenizer = tokenizer_of(rules.tokenizer)
    rows = range(0, len(data.train), len(data.train) // _COUNTED_TEXTS + 1)
    lengths = [len(tokenizer.encode(*data.train.text(row).split(PAIR_MARK))) for row in rows]
    share = sum(length > rules.size for length in lengths) / max(len(lengths), 1)
    console.print(f"{share:.1%} of the training texts are cut off at {rules.size} tokens.")


def _of_earlier(model_class: type[EncoderModel], info: Any, path: Path, task: str) -> Checkpoint:
    if folder_of(info.task) != folder_of(task):
        raise UserError(f"train.weights: {path} is a model for {info.task}.")
    if getattr(info, "is_student", False):
        raise UserError(f"train.weights: {path} is a student, which has no encoder. Name base.")
    model = model_class(info)
    if (path / WEIGHTS_FILE).exists():
        model.set_weights(load_file(path / WEIGHTS_FILE))
    elif (path / PADDLE_FILES[1]).exists():
        restore(model, exported_parameters(path), path)
    else:
        raise UserError(f"{path} is INT8, so it holds no weights to train. Name a float variant.")
    weights = {key: tensor.numpy() for key, tensor in model.network.encoder.state_dict().items()}
    return Checkpoint(info.options, weights, info.preprocessing.tokenizer, info.pretrained)
