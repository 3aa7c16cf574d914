"""What the recipes of generators have in common."""

import math
from pathlib import Path
from typing import ClassVar

from paddleline.config.tasks import folder_of, task_module
from paddleline.console import console
from paddleline.labels.listing import Listing
from paddleline.models.info import described_in
from paddleline.workspace.recipes import UNPRUNED, Recipes, Settings, effort, length_in_words

EVALUATIONS = 8
CHECKPOINTS = 40
RECOVERY = 0.15  # of the epochs, after pruning
USUAL_VAL_SHARE = 0.15
GAN: Settings = {
    "train.lr": 1e-3,
    "train.betas": [0.5, 0.99],
    "train.ema": 0.995,
    "train.schedule.kind": "linear",
    "train.schedule.power": 0.5,
    "report.max_drop": 5,  # of KID
    "quantize.max_drop": 5,
}


class GeneratorRecipes(Recipes):
    task: ClassVar[str]
    named: ClassVar[dict[str, Settings]] = {"default": {}, "finetune": UNPRUNED}

    def suggest(self, source: Path, settings: Settings) -> tuple[str, str]:
        return "default", "It trains a generator, and then prunes, distils and quantizes it"

    def brought_by(self, weights: Path, settings: Settings) -> Settings:
        info = described_in(weights)
        if not info or folder_of(info.task) != self.task:
            return {}
        keys = task_module(self.task, "params").SECTIONS["preprocess"].model_fields
        rules = info.preprocessing.model_dump(mode="json", include=set(keys))
        return {"train.model": info.architecture} | {f"preprocess.{k}": rules[k] for k in rules}


def trained_count(listing: Listing) -> int:
    entries = listing.entries
    return sum(entry.split in ("train", None) for entry in entries) or len(entries)


def held_out(most: int, trained: int) -> Settings:
    """More images in val would cost time at every evaluation, and tell little."""
    share = most / trained
    return {"prepare.splits.val_share": float(f"{share:.2g}")} if share < USUAL_VAL_SHARE else {}


def lengths(views: float, most_epochs: float, trained: int, settings: Settings) -> Settings:
    """For a run that sees that many samples in all, unless the user has set its epochs."""
    usual = math.ceil(effort(settings) * min(views / trained, most_epochs))
    epochs = settings.get("train.epochs", usual)
    console.print(f"For these images: {length_in_words(epochs, settings)}.")
    if not isinstance(epochs, int):  # which checking the params will say
        return {}
    return {
        "train.epochs": epochs,
        "train.evaluate_every": max(1, math.ceil(epochs / EVALUATIONS)),
        "train.save_every": max(1, epochs // CHECKPOINTS),
        "prune.epochs": math.ceil(RECOVERY * epochs),
    }
