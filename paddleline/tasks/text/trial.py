"""The made-up data of `doctor --gpu`, and the settings that go with it."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from paddleline.data.cache import data_part
from paddleline.extras import task_library
from paddleline.models.storage import save_model
from paddleline.tasks.text import TASK
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.data.tokenizer import packed
from paddleline.training.part import model_part

COLOURS = ("red", "green", "blue")
WORDS = "the a small large door roof boat car by near under over was is and then".split()
TEXTS = 40
TOKENS = 32
VOCABULARY = 256
_MARKS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
_ENCODER = {
    "words": VOCABULARY,
    "positions": TOKENS,
    "segments": 2,
    "width": 32,
    "depth": 4,
    "head_width": 8,
    "hidden": 64,
    "activation": "gelu",
    "epsilon": 1e-6,
    "dropout": 0,  # each device draws other random numbers
}


def write_trial(folder: Path) -> dict[str, Any]:
    with (folder / "texts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *sentences()])
    return with_new_encoder(TASK, folder)


def sentences() -> Iterator[tuple[str, str]]:
    """Each with the colour that it names."""
    random = np.random.default_rng(0)
    for number in range(TEXTS):
        colour = COLOURS[number % len(COLOURS)]
        words = [colour, *random.choice(WORDS, random.integers(3, 20))]
        yield " ".join(random.permutation(words)), colour


def with_new_encoder(task: str, folder: Path) -> dict[str, Any]:
    """Store a tiny one with random weights beside the folder, and return the settings for it."""
    tokens = [*_MARKS, *COLOURS, *WORDS, *map(str, range(VOCABULARY))][:VOCABULARY]
    vocabulary = {token: id_ for id_, token in enumerate(tokens)}
    tokenizer = task_library("tokenizers").BertWordPieceTokenizer(vocabulary)
    rules = Preprocessing(size=TOKENS, tokenizer=packed(tokenizer.to_str()))
    info = data_part(task).model_info(
        architecture="tiny", options=_ENCODER, task=task, classes=COLOURS, preprocessing=rules
    )
    model = model_part(task).model_class(info)
    random = np.random.default_rng(0)
    matrices = {key: shape for key, shape in model.layout.items() if len(shape) == 2}
    model.set_weights({k: random.normal(0, 0.1, s).astype(np.float32) for k, s in matrices.items()})
    save_model(model, folder.with_name("encoder"))
    return {"preprocess.size": TOKENS, "train.weights": str(folder.with_name("encoder"))}
