"""Named starting points: each is a few changes to the default params.yaml."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from paddleline.config.section import NO_INPUT, given
from paddleline.console import console, warn
from paddleline.models.info import described_in
from paddleline.tasks.classification.advice import suggest_recipe
from paddleline.tasks.classification.labels import PART as LABELS
from paddleline.vision.backbones.catalog import CATALOG, HUB_WEIGHTS, TIMM_WEIGHTS, canonical_name
from paddleline.vision.recipes import as_the_user_set_them, downloads_weights
from paddleline.workspace.recipes import (
    BASE_IN_FLOAT,
    CROSS_VALIDATED,
    UNPRUNED,
    Recipes,
    epochs_for,
    has_accelerator,
    has_few_labels,
    is_below_any,
    labelled_count,
    wants_speed,
)

_REVIEW = {"review.network": "convnext_tiny", "review.bundle": NO_INPUT.as_posix()}
_PRETRAINED = _REVIEW | {
    "preprocess.size": 160,
    "preprocess.resize": 176,
    "preprocess.backend": "fast",
    "preprocess.interpolation": "bicubic",
    "train.model": "ResNet18",
    "train.pretrained": "timm/resnet18.a1_in1k",
    "train.solve_head": 500,
    "train.freeze": ["conv1", "bn1", "layer1"],
    "train.start_size": 0.6,
    "train.batch_size": 32,
    "train.augment.crop": "random_resized",
    "prune.search": "anneal",
    "prune.trials": 20,
    "prune.images": 256,
    "prune.lr": 1.5e-3,
    "prune.mimicry": 10,
}
# What suits any pretrained network.
_GENTLY = {"train.lr": 1e-3, "train.relative_lr": True, "train.freeze": ["front"]}
_SMALL = [
    "mobilenetv3_small_100",
    "mobilenetv4_conv_small_trimmed",
    "mobilenetv2_100",
    "efficientnet_lite0_trimmed",
    "mobilenetv3_large_100_trimmed",
    "mobilenetv3_large_100",
    "efficientnet_b0",
]
_LARGE = ["convnext_tiny", "DINOv2_small"]  # a CPU would take hours to fine-tune them
_FROZEN_ON_AN_ACCELERATOR = ["DINOv2_small"]  # the recipe's rate is for convolutions
_NO_ROOM_FOR_LARGE = {"report.max_latency_ms": 15, "report.max_size_mb": 20}
# Without a budget, a small network is needed only for the fast variant, or to be fine-tuned.
_WITHOUT_A_BUDGET = {
    "search.networks": ["mobilenetv4_conv_small_trimmed", "mobilenetv3_large_100", *_LARGE],
    "search.sizes": [128, 160, 224],
}
_SEARCH = {
    **_GENTLY,
    **_REVIEW,
    "branches.prune": {},
    "branches.quantize": ["base", "rival", "fast"],
    "branches.export": ["base", "base-int8", "rival", "rival-int8", "fast", "fast-int8"],
    "preprocess.size": 224,
    "preprocess.resize": 247,
    "preprocess.backend": "fast",
    "preprocess.interpolation": "bicubic",
    "search.variants": ["base"],
    "search.networks": [*_SMALL, *_LARGE],
    "search.frozen": _LARGE,
    "search.sizes": [96, 128, 144, 160, 192, 224],
    "search.finalists": ["rival", "fast"],
    "train.solve_head": 2000,
    "train.rewind": True,
    "train.lr": 1.5e-3,
    "train.batch_size": 32,
    "train.augment.crop": "random_resized",
    "train.augment.area": [0.5, 1.0],
    "train.label_smoothing": 0,
    "train.warmup": 0.1,
    "train.evaluate_every": 4,
    "quantize.calibration_images": 128,
    "quantize.method": "minmax",  # as it was probed. Where that fails, INT8 is seldom faster.
    "report.against": "best",
}
RECIPES: dict[str, dict[str, Any]] = {
    # A small network from scratch, for small images.
    "default": {},
    # The same for so few of them that its epochs would be a handful of steps.
    "few": {"train.epochs": 30, "train.batch_size": 16},
    # A larger one, for tens of thousands of them.
    "scratch": {
        "prepare.splits.val_share": 0.05,
        "preprocess.size": 32,
        "train.model": "SprintNet",
        "train.epochs": 18,
        "train.batch_size": 384,
        "train.augment.crop": "mirror",
        "train.augment.padding": 3,
        "train.optimizer": "muon",
        "train.momentum": 0.8,
        "train.lr": 0.012,
        "train.weight_decay": 0.25,
        "train.warmup": 0.03,
        "train.schedule.kind": "linear",
        "train.label_smoothing": 0.2,
    },
    # For photos: the pretrained network, image size and precision that suit them and the budget.
    "search": _SEARCH,
    # The same for few labels, none of which is set aside.
    "cross_validated": _SEARCH | CROSS_VALIDATED,
    # Pretrained ResNet18, pruned and quantized.
    "finetune": _PRETRAINED | {"train.epochs": 8, "train.lr": 4e-3, "prune.epochs": 5},
    # The same in half the time.
    "quick": _PRETRAINED | {"train.epochs": 4, "train.lr": 3e-3, "prune.epochs": 1},
    # A finished classifier in train.weights, which is only quantized, measured and bundled.
    "existing": UNPRUNED | {"preprocess.interpolation": "bicubic", "train.epochs": 0},
}

_USUAL_SIDE = 224
_EPOCHS = 8, 40  # the least and the most, of a search
_EPOCHS_FOR_ONE_IMAGE = 280
_TIMM_CROP = 0.875
_WEIGHT_KEYS = {"train.pretrained", "train.weights"}


class ClassificationRecipes(Recipes):
    named = RECIPES

    def suggest(self, source: Path, settings: dict[str, Any]) -> tuple[str, str]:
        if Path(settings.get("train.weights", "")).suffix.lower() == ".onnx":
            return "existing", "An ONNX model is quantized, measured and bundled as it is"
        return suggest_recipe(source, settings)

    def suited_to(self, prepare: Any, settings: dict[str, Any]) -> tuple[str, str]:
        name, reason = self.suggest(prepare.source, settings)
        if name == "search" and has_few_labels(LABELS.listed(prepare), settings):
            return "cross_validated", f"{reason}. They are few, so it trains on all of them"
        return name, reason

    def fitted_to(self, prepare: Any, settings: dict[str, Any]) -> dict[str, Any]:
        if not (settings.get("search.variants") and settings.get("prepare.splits.folds")):
            return {}
        if given(Path(settings.get("search.unlabelled", NO_INPUT))):  # which lengthen each epoch
            return {}
        images = labelled_count(LABELS.listed(prepare), settings)
        return {"train.epochs": epochs_for(images, _EPOCHS_FOR_ONE_IMAGE, *_EPOCHS)}

    def brought_by(self, weights: Path, settings: dict[str, Any]) -> dict[str, Any]:
        if weights.suffix.lower() == ".onnx" and weights.is_file():
            return _brought_by_onnx(weights, settings)
        info = described_in(weights)
        if not info or info.architecture not in CATALOG:
            return {}
        rules = info.preprocessing.model_dump(mode="json")
        if settings.keys() & {"preprocess.size", "preprocess.fit"}:
            rules["resize"] = None  # the margin was meant for their own
        return {"train.model": info.architecture} | {f"preprocess.{k}": rules[k] for k in rules}

    def overridden(self, base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
        return overridden(base, settings)


def overridden(base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """A recipe with a user's changes. What suits only its own network does not outlive that."""
    stale = set()
    implied = {}
    model = _network_named_in(settings)
    if model and model != base.get("train.model"):
        stale = {"train.model_options", "train.pretrained", "train.freeze", "train.start_size"}
        implied = {"train.model": model} | _settings_for(model, base, settings)
    elif not settings.get("train.pretrained", True):
        stale = {"train.freeze"}
    if not downloads_weights(settings):
        stale |= _REVIEW.keys()
    if base.get("search.networks") == _SEARCH["search.networks"]:
        implied |= _candidates_for(base, settings)
        if has_accelerator(settings):
            implied["search.frozen"] = _FROZEN_ON_AN_ACCELERATOR
    kept = {key: value for key, value in base.items() if key not in stale} | implied
    return kept | _margin_for(kept, settings) | as_the_user_set_them(settings) | settings


def _candidates_for(base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    if is_below_any(settings, _NO_ROOM_FOR_LARGE):
        return {"search.networks": _SMALL}
    if wants_speed(settings):
        return {}
    return _WITHOUT_A_BUDGET | (BASE_IN_FLOAT if base.get("prepare.splits.folds") else {})


def _brought_by_onnx(file: Path, settings: dict[str, Any]) -> dict[str, Any]:
    from paddleline.models.imported import read_onnx  # slow to import
    from paddleline.vision.backbones.onnx_input import image_shape

    height, width = image_shape(read_onnx(file, with_weights=False), file)
    if not (height and width):
        height = width = _USUAL_SIDE
    own: dict[str, Any] = {"preprocess.size": height if height == width else [height, width]}
    if not settings.keys() & {"preprocess.size", "preprocess.fit"}:
        own["preprocess.resize"] = int(min(height, width) / _TIMM_CROP)
    console.print(
        f"The run will check {file.name}'s order of outputs (--classes) and its preprocessing "
        "against the labels."
    )
    return own


def _margin_for(base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """A recipe's `resize` is meant for a crop of its own square."""
    if not base.get("preprocess.resize"):
        return {}
    if str(settings.get("preprocess.fit")).lower() == "letterbox":
        return {"preprocess.resize": None}
    match settings.get("preprocess.size"), base.get("preprocess.size"):
        case [int(height), int(width)], int(square):
            return {"preprocess.resize": min(height, width) * base["preprocess.resize"] // square}
    return {}


def _network_named_in(settings: dict[str, Any]) -> str | None:
    """timm's weights name their network."""
    if "train.model" in settings:
        with suppress(ValueError):  # checking the params will say so
            return canonical_name(str(settings["train.model"]))
        return str(settings["train.model"])
    network = str(settings.get("train.pretrained")).removeprefix("timm/").partition(".")[0]
    return network if network in TIMM_WEIGHTS else None


def _settings_for(model: str, base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """A network brings its usual weights, and what those need."""
    if settings.get("train.pretrained") is False:
        return {}
    own: dict[str, Any] = {}
    if model in TIMM_WEIGHTS:
        own = _GENTLY | {"preprocess.interpolation": "bicubic"}
        if "preprocess.size" not in base | settings:
            size = CATALOG[model].size
            own |= {"preprocess.size": size, "preprocess.resize": round(size / _TIMM_CROP)}
    if settings.keys() & _WEIGHT_KEYS or not (own or "train.pretrained" in base):
        return own
    if model in HUB_WEIGHTS:
        return own | {"train.pretrained": HUB_WEIGHTS[model]}
    warn(f"{model} will start at random. See train.pretrained.")
    return own


PART = ClassificationRecipes()
