"""The frames' size, a clip's usual length and the epochs that follow from the data."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from paddleline.console import console
from paddleline.errors import BadInput, UserError
from paddleline.tasks.video import TASK
from paddleline.tasks.video.labels.part import PART as LABELS
from paddleline.vision.clips.reading import opened_clip
from paddleline.vision.images.params import whole_cells
from paddleline.vision.recipes import (
    BUDGET_BACKBONES,
    SMALL_BACKBONES,
    DenseRecipes,
    with_finalists,
)
from paddleline.workspace.recipes import BUDGETS, Settings, effort, epochs_for, length_in_words

SAMPLED_CLIPS = 40
MOST_PIXELS = 224 * 224  # of a frame, as in the backbones' pretraining
MOST_ENLARGEMENT = 1.25  # of small frames, whose people would fall within a cell or two
LEAST_EPOCHS = 4
MOST_EPOCHS = 30
EPOCHS_FOR_ONE_CLIP = 160
LEAST_CLIPS_SEEN = 3200  # with fewer, motion is only half learned: pretraining saw none
# Frozen features of a few videos' clips rank backbones by luck, and the smaller ones do worse on
# new footage. So they are candidates only where a budget may call for them.
SUREST_BACKBONE = "mobilenetv3_large_100"


class VideoRecipes(DenseRecipes):
    task = TASK
    has_review = False
    teacher = SUREST_BACKBONE

    def suggest(self, source: Any, settings: Settings) -> tuple[str, str]:
        name, reason = super().suggest(source, settings)
        return name, "It finds the TSM that suits these clips" if name == "search" else reason

    def overridden(self, base: Settings, settings: Settings) -> Settings:
        if "search.variants" in base:
            base = base | {"train.model_options.differences": True}
        return super().overridden(base, settings)

    def candidates(self, settings: Settings) -> Settings:
        if not settings.keys() & BUDGETS:
            return {"search.networks": [SUREST_BACKBONE]}
        has_limit = settings.keys() & {"report.max_latency_ms", "report.max_size_mb"}
        if not has_limit:
            return {"search.networks": SMALL_BACKBONES}
        return {"search.networks": BUDGET_BACKBONES} | with_finalists(["fast"])

    def fitted_to(self, prepare: Any, settings: Settings) -> Settings:
        listing = LABELS.listed(prepare)
        source = listing.source
        files = [entry.file for entry in listing.entries]
        shapes, seconds = [], []
        for file in sorted(files[:: len(files) // SAMPLED_CLIPS + 1], key=source.position):
            with suppress(BadInput, OSError), opened_clip(source.read(file)) as clip:
                shapes.append(clip.first_frame().shape[:2])
                seconds.append(clip.seconds)
        if not shapes:
            raise UserError("No clip can be decoded. `paddleline check` says why.")
        usual: np.ndarray = np.median(shapes, axis=0)
        scale = min(MOST_ENLARGEMENT, math.sqrt(MOST_PIXELS / usual.prod()))
        shape = [whole_cells(side * scale) for side in usual]
        trained = sum(entry.split in ("train", None) for entry in listing.entries) or len(files)
        least = max(LEAST_EPOCHS, LEAST_CLIPS_SEEN / trained)
        epochs = epochs_for(trained, effort(settings) * EPOCHS_FOR_ONE_CLIP, least, MOST_EPOCHS)
        fitted: Settings = {
            "preprocess.size": shape,
            "preprocess.seconds": round(float(np.quantile(seconds, 0.9)), 2),
            "train.epochs": epochs,
            # On a few dozen clips, the best of many epochs is the luckiest.
            "train.evaluate_every": math.ceil(epochs / 2),
        }
        size, epochs = ((fitted | settings)[key] for key in ("preprocess.size", "train.epochs"))
        console.print(
            f"For these clips: frames of {size} px, and {length_in_words(epochs, settings)}."
        )
        return fitted


PART = VideoRecipes()
