"""Named starting points: each is a few changes to the default params.yaml."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import CommentedMap, CommentedSeq

from paddleline.config.params import read_document
from paddleline.config.search import PLAN
from paddleline.config.section import NO_INPUT
from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.console import warn
from paddleline.errors import UserError
from paddleline.models.catalog import CATALOG, HUB_WEIGHTS, TIMM_WEIGHTS, canonical_name

_PRETRAINED = {
    "preprocess.size": 160,
    "preprocess.resize": 176,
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
_SEARCH = _GENTLY | {
    "branches.prune": {},
    "branches.quantize": ["base", "rival", "fast"],
    "branches.export": ["base", "base-int8", "rival", "rival-int8", "fast", "fast-int8"],
    "preprocess.size": 192,
    "preprocess.resize": 212,
    "preprocess.interpolation": "bicubic",
    "search.variants": ["base"],
    "search.networks": [
        "mobilenetv3_small_100",
        "mobilenetv4_conv_small",
        "mobilenetv2_100",
        "efficientnet_lite0",
        "mobilenetv3_large_100",
        "efficientnet_b0",
    ],
    "search.finalists": ["rival", "fast"],
    "search.plan": PLAN.as_posix(),
    "train.solve_head": 2000,
    "train.epochs": 8,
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
    # Pretrained ResNet18, pruned and quantized.
    "finetune": _PRETRAINED | {"train.epochs": 8, "train.lr": 4e-3, "prune.epochs": 5},
    # The same in half the time.
    "quick": _PRETRAINED | {"train.epochs": 4, "train.lr": 3e-3, "prune.epochs": 1},
}

INPUT_KEYS = (
    "prepare.source",
    "prepare.labels",
    "train.code",
    "train.weights",
    "train.teacher.weights",
    "quantize.calibration",
    "search.unlabelled",
)

_TIMM_CROP = 0.875
_WEIGHT_KEYS = {"train.pretrained", "train.weights"}
_MERGED = ("prepare.splits", "train.augment", "train.schedule", "train.teacher")


def recipe(name: str) -> dict[str, Any]:
    """A named one, or a YAML file with all or some of params.yaml's settings."""
    if name in RECIPES:
        return dict(RECIPES[name])
    if not Path(name).is_file():
        choices = ", ".join(RECIPES)
        raise UserError(f"There is no recipe {name!r}. Choose from {choices}, or name a file.")
    if not isinstance(document := read_document(Path(name)), Mapping):
        raise UserError(f"{name} must hold sections of params.yaml.")
    return dict(_flattened(document))


def overridden(base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """A recipe with a user's changes. What suits only its own network does not outlive that."""
    stale, implied = set(), {}
    model = _network_named_in(settings)
    if model and model != base.get("train.model"):
        stale = {"train.model_options", "train.pretrained", "train.freeze", "train.start_size"}
        implied = {"train.model": model} | _settings_for(model, base, settings)
    elif not settings.get("train.pretrained", True):
        stale = {"train.freeze"}
    return {key: value for key, value in base.items() if key not in stale} | implied | settings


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


def _flattened(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        dotted = f"{prefix}{key}"
        # Deeper down, a key may be a class's name, with a dot in it.
        if isinstance(value, Mapping) and (not prefix or dotted in _MERGED):
            yield from _flattened(value, f"{dotted}.")
        else:
            yield dotted, value


def parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` words, with each value in YAML."""
    settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment}: write KEY=VALUE, as in train.epochs=3.")
        key = key.strip()
        if key in INPUT_KEYS:  # a path is text, whatever it looks like
            settings[key] = str(NO_INPUT) if text in ("", "null") else text
            continue
        try:
            settings[key] = load_yaml(text)
        except YamlFault as fault:
            raise UserError(f"--set {assignment[:80]}: {fault}.") from None
    return settings


def apply_settings(document: MutableMapping[str, Any], settings: dict[str, Any]) -> None:
    """Set dotted keys in place, which keeps the document's comments."""
    for dotted, value in settings.items():
        *parents, key = dotted.split(".")
        section = document
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, MutableMapping):
                raise UserError(f"{dotted}: {parent} is a single value, not a section.")
        section[key] = _on_one_line(value)


def _on_one_line(value: Any) -> Any:
    """As the default file writes lists and small sections."""
    if not isinstance(value, dict | list):
        return value
    flat = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    flat.fa.set_flow_style()
    return flat
