"""The encoder, the length and the epochs that follow from the texts."""

import math
import re
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from paddleline.config.section import NO_INPUT, given
from paddleline.console import console
from paddleline.tasks.text import USUAL_MOST_TOKENS
from paddleline.tasks.text.labels.audit import estimated_tokens
from paddleline.tasks.text.labels.part import PART as LABELS
from paddleline.tasks.text.labels.part import WrittenLabels
from paddleline.tasks.text.model.params import MULTILINGUAL
from paddleline.workspace.recipes import (
    BASE_IN_FLOAT,
    BUDGETS,
    CROSS_VALIDATED,
    UNPRUNED,
    Recipes,
    Settings,
    effort,
    has_few_labels,
    length_in_words,
    wants_speed,
    with_fine_tuned_teacher,
)

SAMPLED_TEXTS = 2000

BATCH_SIZE = 32
TOKENS_PER_BATCH = 1024  # about what that many sentences have
LEAST_EPOCHS = 2
MOST_EPOCHS = 20
MANY_CLASSES = 10
STEPS_FOR_FEW_LABELS = 200  # from a linear probe, the loss has settled by then
LARGE = "mpnet"  # the best frozen encoder for English
# Common in English, and rare as words of other languages.
_ENGLISH = set(
    """the and of that it you for this with my have not be are what how can but they at from your
    there has were which would been does about its why when just""".split()
)

_SEARCH: Settings = {"search.variants": ["base"], "report.against": "best"}
# A random head for few classes is learned in a few steps; a probe's large weights add noise.
_FOR_FEW_CLASSES: Settings = {"train.solve_head": 0, "train.lr": 1e-4}
_WITH_A_STUDENT: Settings = {
    "branches.prune": {"pruned": "prune", "student": "distill"},
    "distill.student": "cnn",  # which also adds the section to an earlier release's params
    "branches.quantize": ["base", "pruned", "student"],
    "branches.export": ["base", "pruned", "student", "base-int8", "pruned-int8", "student-int8"],
}
_OWN_ENCODER = {"train.model", "train.weights"}


class TextRecipes(Recipes):
    labels: WrittenLabels = LABELS
    steps = 1400  # of a usual batch, within the bounds on epochs
    labels_whole_texts = True
    named: ClassVar[dict[str, Settings]] = {
        "default": {},  # the encoder in train.model, and the same pruned to half
        "search": _SEARCH,  # likewise, for the best encoder within a budget
        "cross_validated": _SEARCH | CROSS_VALIDATED,  # the best encoder, for few labels
        "finetune": UNPRUNED,
    }

    def suggest(self, source: Path, settings: Settings) -> tuple[str, str]:
        has_unlabelled = given(Path(settings.get("search.unlabelled", NO_INPUT)))
        if (settings.keys() & BUDGETS or has_unlabelled) and not settings.keys() & _OWN_ENCODER:
            return "search", "It finds the encoder that suits the budget"
        return "default", "It fine-tunes a small encoder, and distils that into smaller models"

    def suited_to(self, prepare: Any, settings: Settings) -> tuple[str, str]:
        may_search = self.labels_whole_texts and not settings.keys() & _OWN_ENCODER
        if may_search and has_few_labels(self.labels.listed(prepare), settings):
            return "cross_validated", "The texts are few, so it trains on all, and tries encoders"
        return self.suggest(prepare.source, settings)

    def overridden(self, base: Settings, settings: Settings) -> Settings:
        if base.get("prepare.splits.folds") and not wants_speed(settings):
            base = base | BASE_IN_FLOAT
        has_own_branches = any(key.startswith("branches") for key in base | settings)
        has_student = self.labels_whole_texts and not has_own_branches
        return base | (_WITH_A_STUDENT if has_student else {}) | settings

    def fitted_to(self, prepare: Any, settings: Settings) -> Settings:
        listing = self.labels.previewed(prepare)
        entries = [e for e in listing.entries if e.split in ("train", None)] or listing.entries
        texts = [listing.texts[e.file] for e in entries[:: len(entries) // SAMPLED_TEXTS + 1]]
        lengths = list(map(estimated_tokens, texts)) or [1]
        wanted = 2 ** math.ceil(math.log2(1.5 * np.quantile(lengths, 0.99)))
        size = settings.get("preprocess.size", min(max(wanted, 32), USUAL_MOST_TOKENS))
        has_few_classes = self.labels_whole_texts and len(listing.classes()) < MANY_CLASSES
        steps = self.steps / 2 if has_few_classes else self.steps
        if settings.get("prepare.splits.folds"):
            steps = STEPS_FOR_FEW_LABELS
        windows = 1 if self.labels_whole_texts else np.ceil(np.divide(lengths, size)).mean()
        # Full windows of long documents would make a few large batches, and too few steps.
        batch_size = max(2, TOKENS_PER_BATCH // size) if windows >= 2 else BATCH_SIZE
        epochs = round(effort(settings) * steps * batch_size / max(len(entries) * windows, 1))
        epochs = settings.get("train.epochs", min(max(epochs, LEAST_EPOCHS), MOST_EPOCHS))
        fitted: Settings = {
            "preprocess.size": size,
            "preprocess.typical": int(np.median(lengths)),
            "search.sizes": [size],
            "train.epochs": epochs,
        }
        if batch_size != BATCH_SIZE:
            fitted["train.batch_size"] = batch_size
        in_english = is_english(texts)
        has_own_encoder = bool(settings.keys() & _OWN_ENCODER)
        if self.labels_whole_texts and not has_own_encoder:
            fitted["review.network"] = "minilm-l6" if in_english else MULTILINGUAL
        if has_few_classes:
            fitted |= _FOR_FEW_CLASSES
            # Such labels hang on single words. A multilingual vocabulary is too large to tune.
            if in_english and not has_own_encoder:
                fitted["train.freeze"] = []
        if settings.get("search.variants"):
            english = ["minilm-l3", "minilm-l6", "minilm-l12"]
            fitted["search.networks"] = english if in_english else [MULTILINGUAL]
            if self.labels_whole_texts:
                fitted["search.teacher"] = LARGE if in_english else MULTILINGUAL
            else:
                fitted |= with_fine_tuned_teacher(settings, LARGE if in_english else MULTILINGUAL)
            if in_english and settings.get("prepare.splits.folds"):
                fitted |= {"search.networks": [*english, LARGE], "search.frozen": [LARGE]}
        elif not in_english and not has_own_encoder:
            fitted["train.model"] = MULTILINGUAL
            console.print(f"The texts are not all English, so the encoder is {MULTILINGUAL}.")
        console.print(
            f"For these texts: up to {size} tokens, and {length_in_words(epochs, settings)}."
        )
        return fitted


def is_english(texts: list[str]) -> bool:
    whole = " ".join(texts).lower()
    words = re.findall(r"[^\W\d_]+", whole)
    letters = "".join(words)
    foreign_letters = sum(not letter.isascii() for letter in letters)
    english_words = sum(word in _ENGLISH for word in words)
    return foreign_letters <= 0.005 * len(letters) and english_words >= 0.06 * len(words)


PART = TextRecipes()
