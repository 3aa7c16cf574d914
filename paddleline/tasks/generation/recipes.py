"""The family, the size and the length of training that follow from the data."""

import numpy as np

from paddleline.console import console
from paddleline.generative.listing import shapes_of
from paddleline.generative.recipes import GeneratorRecipes, held_out, lengths, trained_count
from paddleline.image_labels.params import ClassParams
from paddleline.tasks.generation import TASK
from paddleline.tasks.generation.labels import PART as LABELS
from paddleline.tasks.generation.model.params import CGAN, DCGAN
from paddleline.workspace.recipes import Settings, has_accelerator

SIZES = (8, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128)  # which halve well
MOST_ON_A_CPU = 64
VIEWS_AT_32 = 290_000  # larger images get fewer
MOST_EPOCHS = 1000
VAL_IMAGES = 1000
FEW_IMAGES = 10_000  # with more, augmenting only slows the critic


class GenerationRecipes(GeneratorRecipes):
    task = TASK

    def fitted_to(self, prepare: ClassParams, settings: Settings) -> Settings:
        listing = LABELS.listed(prepare)
        model = settings.get("train.model") or (CGAN if len(listing.classes()) > 1 else DCGAN)
        side = np.median(shapes_of(listing).min(1))
        side = side if has_accelerator(settings) else min(side, MOST_ON_A_CPU)
        size = min(SIZES, key=lambda own: abs(own - side))
        console.print(f"Model: {model}, at {settings.get('preprocess.size', size)} px.")
        trained = trained_count(listing)
        return {
            "preprocess.size": size,
            "train.model": model,
            "train.critic_augment": ["shift", "cutout"] if trained < FEW_IMAGES else [],
            **held_out(VAL_IMAGES, trained),
            **lengths(VIEWS_AT_32 * 32 / max(size, 32), MOST_EPOCHS, trained, settings),
        }


PART = GenerationRecipes()
