"""The size and the epochs that follow from the data."""

import math
from dataclasses import replace

import numpy as np

from paddleline.errors import UserError
from paddleline.tasks.detection import TASK
from paddleline.tasks.detection.labels.audit import audit_boxes
from paddleline.vision.images.params import Shape
from paddleline.vision.labels.objects.listing import BoxListing, list_boxes
from paddleline.vision.labels.objects.params import PrepareParams
from paddleline.vision.recipes import SAMPLED_IMAGES, DenseRecipes, given_shape, sized
from paddleline.workspace.recipes import Settings

MIN_EPOCHS = 12
MAX_EPOCHS = 300
# Epochs fall with the root of an epoch's pixels, so four times the data takes twice the time.
EPOCHS_AT_A_MEGAPIXEL = 300


class DetectionRecipes(DenseRecipes):
    task = TASK

    def fitted_to(self, prepare: PrepareParams, settings: Settings) -> Settings:
        listed = list_boxes(prepare)
        entries = listed.listing.entries
        trained = sum(entry.split in ("train", None) for entry in entries) or len(entries)
        shape = given_shape(settings) or _suited_shape(listed, prepare)
        megapixels = trained * math.prod(shape) / 1e6
        epochs = np.clip(EPOCHS_AT_A_MEGAPIXEL / math.sqrt(megapixels), MIN_EPOCHS, MAX_EPOCHS)
        return sized(shape, int(epochs), settings)


def _suited_shape(listed: BoxListing, prepare: PrepareParams) -> Shape:
    """From a sample of the images."""
    entries = listed.listing.entries
    sample = replace(listed.listing, entries=entries[:: len(entries) // SAMPLED_IMAGES + 1])
    audit = audit_boxes(listed._replace(listing=sample), prepare, None, for_training=False)
    if not audit.images:
        raise UserError(audit.blockers[0])
    return audit.suited_shape()


PART = DetectionRecipes()
