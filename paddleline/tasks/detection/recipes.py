"""The size and the epochs that follow from the data."""

import math
from typing import Any

import numpy as np

from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.labels.part import PART as LABELS
from paddleline.vision.labels.drawn import DrawnLabels
from paddleline.vision.recipes import DenseRecipes, given_shape, sized
from paddleline.workspace.recipes import Settings

MIN_EPOCHS = 12
MAX_EPOCHS = 300
ENOUGH_EPOCHS = 40  # unless they would show the model fewer than ENOUGH_VIEWS
ENOUGH_VIEWS = 8000
# Epochs fall with the root of an epoch's pixels, so four times the data takes twice the time.
EPOCHS_AT_A_MEGAPIXEL = 300


class DetectionRecipes(DenseRecipes):
    task = TASK
    labels: DrawnLabels = LABELS

    def fitted_to(self, prepare: Any, settings: Settings) -> Settings:
        audit, trained = self.labels.sampled(prepare)
        shape = given_shape(settings) or audit.suited_shape()
        megapixels = trained * math.prod(shape) / 1e6
        enough = np.clip(ENOUGH_VIEWS / trained, ENOUGH_EPOCHS, MAX_EPOCHS)
        epochs = np.clip(EPOCHS_AT_A_MEGAPIXEL / math.sqrt(megapixels), MIN_EPOCHS, enough)
        return sized(shape, int(epochs), settings)


PART = DetectionRecipes()
