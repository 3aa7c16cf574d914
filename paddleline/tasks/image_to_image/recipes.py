"""The family, the tiles and the length of training that follow from the data."""

import math
from typing import NamedTuple

import numpy as np

from paddleline.console import console
from paddleline.generative.listing import shapes_of
from paddleline.generative.recipes import GAN, GeneratorRecipes, held_out, lengths, trained_count
from paddleline.labels.listing import Listing
from paddleline.tasks.image_to_image import PIX2PIX, RESIDUAL, TASK
from paddleline.tasks.image_to_image.labels.audit import kind_of
from paddleline.tasks.image_to_image.labels.params import SIDE_BY_SIDE, PrepareParams
from paddleline.tasks.image_to_image.labels.part import PART as LABELS
from paddleline.tasks.image_to_image.labels.reading import Pairs
from paddleline.tasks.image_to_image.model.params import CYCLEGAN, FAMILIES, family_of
from paddleline.vision.images.params import STRIDE
from paddleline.workspace.recipes import Settings, has_accelerator

MOST_TILE = 256
MOST_EPOCHS = 2000
ENLARGING = 1 / 8  # of the pixels. Each takes four times as long, and it learns sooner.


class Course(NamedTuple):
    megapixels: float  # of inputs, that training sees
    crop: int  # at most
    val_images: int
    settings: Settings


_RESTORING = {
    "train.optimizer": "muon",
    "train.lr": 2e-3,
    "train.betas": [0.9, 0.99],
    "train.clip": {"norm": 1},
}
_PAINTING = GAN | {
    "train.batch_size": 4,
    "train.zoom": 1.12,
    "train.critic_augment": ["shift"],
    "train.keep": "last",
    "report.max_drop": 1,  # of PSNR
    "quantize.max_drop": 1,
}
_RESTYLING = GAN | {
    "train.reconstruction": 2,
    "train.critic_augment": [],
    "train.critic_backbone": "mobilenetv3_large_100",
}
_CYCLING = _RESTYLING | {"train.gan_loss": "least_squares", "train.batch_size": 4}
_EDITING = _RESTYLING | {
    "train.critic_augment": ["noise"],
    "train.keep": "last",  # KID hardly sees whether an attribute has changed
}
_COURSES = {
    RESIDUAL: Course(160, 64, 100, _RESTORING),
    PIX2PIX: Course(260, 128, 200, _PAINTING),
    CYCLEGAN: Course(60, 64, 400, _CYCLING),
    "stargan": Course(120, 64, 400, _RESTYLING | {"train.classification": 0.3}),
    "attgan": Course(100, 128, 400, _EDITING),
    "stgan": Course(100, 128, 400, _EDITING),
}


class TranslationRecipes(GeneratorRecipes):
    task = TASK

    def fitted_to(self, prepare: PrepareParams, settings: Settings) -> Settings:
        listing = LABELS.listed(prepare)
        model = str(settings.get("train.model") or _suited_family(listing))
        family = family_of(model, kind_of(listing), len(listing.classes()))
        console.print(f"Model: {model}. train.model names another.")
        course, scale = _COURSES[family], getattr(listing, "scale", 1)
        # A GAN learns how things look at one size, so larger images are shrunk to that.
        short_side = None if family == RESIDUAL or scale > 1 else course.crop
        if short_side and has_accelerator(settings):
            short_side = MOST_TILE
        short_side = settings.get("preprocess.short_side", short_side)
        shapes = shapes_of(listing) / (1, 2 if listing.layout == SIDE_BY_SIDE else 1)
        if isinstance(short_side, int):
            shapes *= (short_side / shapes.min(1, keepdims=True)).clip(max=1)
        tile = [min(_whole(side), MOST_TILE) for side in np.quantile(shapes, 0.9, axis=0)]
        smallest = np.median(shapes.min(1)) // STRIDE * STRIDE
        crop = int(max(STRIDE, min(short_side or course.crop // scale, smallest)))
        trained = trained_count(listing)
        views = course.megapixels * 1e6 / crop**2 * (ENLARGING if scale > 1 else 1)
        return {
            "preprocess.size": tile if len(set(tile)) > 1 else tile[0],
            "preprocess.overlap": _overlap(settings.get("preprocess.size", tile)),
            "preprocess.short_side": short_side,
            "train.model": model,
            "train.crop": crop,
            **course.settings,
            **held_out(course.val_images, trained),
            **lengths(views, MOST_EPOCHS, trained, settings),
        }


def _suited_family(listing: Listing) -> str:
    if isinstance(listing, Pairs):
        return RESIDUAL if listing.are_alike and not listing.gains_colour else PIX2PIX
    is_twofold = len(listing.classes()) == 2 and not listing.multi_label
    return CYCLEGAN if is_twofold else FAMILIES[kind_of(listing)][0]


def _whole(side: float) -> int:
    return STRIDE * math.ceil(round(side) / STRIDE)


def _overlap(size: object) -> int:
    sides = size if isinstance(size, list) else [size]
    return 16 if any(isinstance(side, int) and side < 128 for side in sides) else 32


PART = TranslationRecipes()
