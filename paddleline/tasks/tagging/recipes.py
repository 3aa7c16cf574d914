"""As for text, from a data set of spans."""

import math
from typing import Any

from paddleline.tasks.tagging.labels.part import PART as LABELS
from paddleline.tasks.text.recipes import TextRecipes
from paddleline.workspace.recipes import Settings


class TaggingRecipes(TextRecipes):
    labels = LABELS
    steps = 800  # every word is a sample
    labels_whole_texts = False

    def fitted_to(self, prepare: Any, settings: Settings) -> Settings:
        fitted = super().fitted_to(prepare, settings)
        # F1 swings by a point or two while the rate is high, so the best epoch is the luckiest.
        return fitted | {"train.evaluate_every": math.ceil(fitted["train.epochs"] / 2)}


PART = TaggingRecipes()
