"""Teaches a tiny classifier an encoder's features, on train's texts and on altered ones.

The encoder reads each text once, and the student then learns from the stored features.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from paddle import Tensor

from paddleline.console import progress
from paddleline.data.cache import Batch, Cache, open_cache
from paddleline.data.tensors import Tensors, stack
from paddleline.errors import UserError
from paddleline.kernels.accelerate import accelerated
from paddleline.models.device_tensors import upload
from paddleline.models.model import Weights
from paddleline.tasks.text.data.params import IDS, as_inputs
from paddleline.tasks.text.data.split import write_taught
from paddleline.tasks.text.data.tokenizer import tokenizer_of
from paddleline.tasks.text.model.alteration import altered
from paddleline.tasks.text.model.encoder_model import WORDS
from paddleline.tasks.text.model.params import DistillParams, FitParams
from paddleline.training.fit import fit
from paddleline.training.objective import BaseObjective
from paddleline.training.recipe import recovery_recipe

BATCH_SIZE = 64
FROZEN = ("words", "segments", "logits")  # so a word that train lacks stays near those like it
SAMPLED_TEXTS = 10_000
TOKENS_PER_BATCH = 1024  # of the teacher


def distilled(
    encoder: Any, data: Cache, params: DistillParams, recipe: FitParams, folder: Path
) -> Any:
    """`recipe` is how the encoder was trained. `folder` takes the features and checkpoints."""
    if not len(data.train):
        raise UserError("There are no training texts, so a student cannot be taught.")
    teacher = encoder.with_fewer_tokens(params.vocabulary, data.train)
    rules = teacher.info.preprocessing
    texts = [data.train.example(row, rules) for row in range(len(data.train))]
    first, last = texts[0][IDS][[0, -1]]
    weights = teacher.weights()
    words = weights[WORDS]
    marks = tokenizer_of(rules.tokenizer).get_added_tokens_decoder()
    copies = recipe.epochs if params.copies is None else params.copies
    texts = [*texts, *altered(texts, copies, words, marks, recipe.seed)]
    alone = [as_inputs([first, token, last]) for token in range(len(words))]
    with accelerated(teacher, recipe.kernels):
        features = _features(teacher, [*texts, *alone])
    features, meanings = np.split(features, [len(texts)])
    # The student learns them at unit scale, which suits its first weights and Adam's steps.
    centre = features.mean(0, np.float32)
    spread = float((features[:SAMPLED_TEXTS] - centre).std()) or 1
    features -= centre
    features /= spread
    write_taught(texts, features, folder)

    student = _student(teacher, weights, params, meanings, centre, spread, recipe.seed)
    schedule = recovery_recipe(recipe, data.info.task, params.epochs, params.lr, 1, params.mimicry)
    own = {"batch_size": max(BATCH_SIZE, recipe.batch_size), "freeze": FROZEN}
    fit(
        student,
        open_cache(data.folder, folder),
        schedule.model_copy(update=own),
        checkpoints=folder,
    )
    return student


def _features(teacher: Any, texts: Sequence[Tensors]) -> np.ndarray:
    features = np.empty((len(texts), teacher.info.options["width"]), np.float16)
    longest_first = np.argsort([-len(own[IDS]) for own in texts], kind="stable")
    start = 0
    with progress("teaching", len(texts)) as advance:
        while start < len(texts):
            count = max(2, TOKENS_PER_BATCH // len(texts[longest_first[start]][IDS]))
            rows = longest_first[start : start + count]
            features[rows] = teacher.features(stack([texts[row] for row in rows]))
            start += count
            for _ in rows:
                advance()
    return features


def _student(
    teacher: Any,
    weights: Weights,
    params: DistillParams,
    meanings: np.ndarray,
    centre: np.ndarray,
    spread: float,
    seed: int,
) -> Any:
    """It has the teacher's head. A token's embedding gains the teacher's features for it alone."""
    words, head = weights[WORDS], weights["logits.weight"]
    count, width = words.shape
    options = {"words": count, "width": width, "hidden": params.hidden}
    info = teacher.info.model_copy(update={"architecture": params.student, "options": options})
    embeddings = _standardized(_standardized(words) + _standardized(meanings.astype(np.float32)))
    segments = np.random.default_rng(seed).standard_normal((2, width), np.float32)
    segments[0] = 0
    student = type(teacher)(info, seed)
    student.set_weights(
        {
            "words.weight": embeddings / 2,
            "segments.weight": segments / 2,
            "logits.weight": head * spread,
            "logits.bias": weights["logits.bias"] + centre @ head,
        }
    )
    return student


def _standardized(rows: np.ndarray) -> np.ndarray:
    centred: np.ndarray = rows - rows.mean(0)
    return centred / centred.std()


class StudentObjective(BaseObjective):
    def __init__(self, student: Any, params: FitParams) -> None:
        super().__init__()
        self._student = student
        self._params = params

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        logits, features = self._student.logits_and_states(batch.inputs)
        wanted = upload(batch.targets["features"].astype(np.float32))
        taught = self._student.network.logits(wanted)
        error = (features.astype("float32") - wanted).square().mean()
        return {
            "distillation": self._student.divergence([logits], [taught]),
            "mimicry": self._params.mimicry * error,
        }
