"""The size and the epochs that follow from the data."""

import math
from typing import Any

import numpy as np

from paddleline.console import console
from paddleline.image_labels.drawn import DrawnLabels
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.labels.audit import LONG_SIDES, LONGEST_ON_A_CPU
from paddleline.tasks.detection.labels.part import PART as LABELS
from paddleline.tasks.detection.model.published import PUBLISHED, can_be_downloaded
from paddleline.vision.recipes import DenseRecipes, given_shape, sized, with_finalists
from paddleline.workspace.recipes import Settings, effort, epochs_for, has_accelerator

MIN_EPOCHS = 12
MAX_EPOCHS = 300
ENOUGH_EPOCHS = 40  # unless they would show the model fewer than ENOUGH_VIEWS
ENOUGH_VIEWS = 8000
EPOCHS_AT_A_MEGAPIXEL = 300
_PLAN_KEYS = ("search.networks", "search.finalists", "branches")


class DetectionRecipes(DenseRecipes):
    task = TASK
    labels: DrawnLabels = LABELS
    starts_from_coco = True

    def candidates(self, settings: Settings) -> Settings:
        """Frozen features cannot show what COCO taught a head, so such a detector is trained."""
        usual = super().candidates(settings)
        has_own_plan = any(key.startswith(_PLAN_KEYS) for key in settings)
        if has_own_plan or not self.starts_from_coco:
            return usual
        if not can_be_downloaded():
            console.print("PP-PicoDet's COCO weights cannot be reached, so it is no candidate.")
            return usual
        networks = [*usual["search.networks"], *PUBLISHED]
        return {"search.networks": networks, "search.rivals": 1} | with_finalists(["rival", "fast"])

    def fitted_to(self, prepare: Any, settings: Settings) -> Settings:
        audit, trained = self.labels.sampled(prepare)
        longest = max(LONG_SIDES) if has_accelerator(settings) else LONGEST_ON_A_CPU
        shape = given_shape(settings) or audit.suited_shape(longest)
        megapixels = trained * math.prod(shape) / 1e6
        enough = np.clip(ENOUGH_VIEWS / trained, ENOUGH_EPOCHS, MAX_EPOCHS)
        epochs = epochs_for(
            megapixels, effort(settings) * EPOCHS_AT_A_MEGAPIXEL, MIN_EPOCHS, enough
        )
        return sized(shape, epochs, settings)


PART = DetectionRecipes()
