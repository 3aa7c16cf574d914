"""What the recipes for boxes and for masks have in common."""

from pathlib import Path
from typing import ClassVar

from paddleline.config.branches import BASE, INT8_SUFFIX
from paddleline.console import console
from paddleline.models.info import described_in
from paddleline.vision.backbones.dense_params import USUAL_BACKBONE
from paddleline.vision.images.params import CellPreprocessing, Shape, whole_cells
from paddleline.workspace.recipes import (
    UNPRUNED,
    Recipes,
    Settings,
    is_below_any,
    length_in_words,
    with_fine_tuned_teacher,
)

SIZE_SHARES = (0.625, 0.8, 1)
EVALUATIONS = 6

STRONGEST_BACKBONE = "convnext_tiny"
SMALL_BACKBONES = ["mobilenetv3_small_100", "mobilenetv4_conv_small", USUAL_BACKBONE]
BUDGET_BACKBONES = [*SMALL_BACKBONES, "efficientnet_lite0", "efficientnet_b0"]
_NO_ROOM_FOR_STRONGEST = {"report.max_latency_ms": 30, "report.max_size_mb": 30}

_UNPRUNED = UNPRUNED | {"quantize.method": "minmax"}
_SEARCH = _UNPRUNED | {
    "search.variants": ["base"],
    "search.networks": SMALL_BACKBONES,
    "report.against": "best",
}
_AUGMENT_KEYS = {
    "flip": ("flip", "vertical_flip"),
    "jitter": ("jitter",),
    "crop": ("crop", "area", "ratio", "padding", "scale", "mosaic"),
}
_NOT_INHERITED = {"resize", "tone_map", "by_time"}
_OWN_NETWORK = {"train.model", "train.weights", "train.pretrained"}


class DenseRecipes(Recipes):
    task: ClassVar[str]
    has_review = True
    teacher = STRONGEST_BACKBONE
    named: ClassVar[dict[str, Settings]] = {
        "search": _SEARCH,  # the light family, on the backbone and at the size that suit the data
        "finetune": _UNPRUNED,  # the model in train.model
        "default": {},  # the same, and pruned to half
    }

    def suggest(self, source: Path, settings: Settings) -> tuple[str, str]:
        if settings.keys() & _OWN_NETWORK:
            return "finetune", "You have chosen the model"
        return "search", "It finds the backbone and the size that suit these images"

    def brought_by(self, weights: Path, settings: Settings) -> Settings:
        info = described_in(weights)
        if not info or info.task != self.task:
            return {}
        rules = info.preprocessing.model_dump(mode="json", exclude=_NOT_INHERITED)
        return {"train.model": info.architecture} | {f"preprocess.{k}": rules[k] for k in rules}

    def overridden(self, base: Settings, settings: Settings) -> Settings:
        wider = {}
        if "search.variants" in base:
            teacher = with_fine_tuned_teacher(settings, self.teacher)
            wider = self.candidates(settings) | teacher
        is_reviewed = self.has_review and downloads_weights(settings)
        review = {"review.network": USUAL_BACKBONE} if is_reviewed else {}
        return review | base | wider | as_the_user_set_them(settings) | settings

    def candidates(self, settings: Settings) -> Settings:
        """The search's networks and finalists, for the user's budget."""
        has_budget = settings.keys() & {*_NO_ROOM_FOR_STRONGEST, "report.min_accuracy"}
        networks = list(BUDGET_BACKBONES) if has_budget else [USUAL_BACKBONE, "efficientnet_b0"]
        if not is_below_any(settings, _NO_ROOM_FOR_STRONGEST):
            networks.append(STRONGEST_BACKBONE)
        return {"search.networks": networks} | with_finalists(["fast"])


def with_finalists(names: list[str]) -> Settings:
    """Each ships in float and in INT8, as base does."""
    trained = [BASE, *names]
    return {
        "search.finalists": names,
        "branches.quantize": trained,
        "branches.export": [name + suffix for name in trained for suffix in ("", INT8_SUFFIX)],
    }


def given_shape(settings: Settings) -> Shape | None:
    try:
        return CellPreprocessing(size=settings["preprocess.size"]).shape
    except (KeyError, ValueError):  # checking the params will say what is wrong
        return None


def sized(shape: Shape, epochs: int, settings: Settings) -> Settings:
    """All that follows from an input's shape and a number of epochs, unless the user has one."""
    epochs = settings.get("train.epochs", epochs)
    fitted: Settings = {"preprocess.size": list(shape) if len(set(shape)) > 1 else shape[0]}
    if isinstance(epochs, int):  # or checking the params will say so
        fitted |= {"train.epochs": epochs, "train.evaluate_every": max(1, epochs // EVALUATIONS)}
    if settings.get("search.variants"):
        fitted["search.sizes"] = sorted({whole_cells(min(shape) * s) for s in SIZE_SHARES})
    length = length_in_words(epochs, settings)
    console.print(f"For these images: up to {shape[0]}x{shape[1]} px, and {length}.")
    return fitted


def downloads_weights(settings: Settings) -> bool:
    """A run that does not may have no network, so its review must not download any either."""
    return "train.weights" not in settings and bool(settings.get("train.pretrained", True))


def as_the_user_set_them(settings: Settings) -> Settings:
    """An augmentation that a user has asked for is not put to the test."""
    keys = {key.removeprefix("train.augment.").partition(".")[0] for key in settings}
    tested = [kind for kind, own in _AUGMENT_KEYS.items() if keys.isdisjoint(own)]
    return {} if len(tested) == len(_AUGMENT_KEYS) else {"train.augment.tested": tested}
