"""Settings by dotted key: from a named recipe, a file or the command line."""

import math
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, ClassVar

from ruamel.yaml import CommentedMap, CommentedSeq

from paddleline.config.section import INPUT_KEYS, NO_INPUT, given
from paddleline.config.tasks import DEFAULT_TASK, has_module, task_module
from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.console import console
from paddleline.errors import UserError
from paddleline.labels.listing import Listing
from paddleline.workspace.documents import read_document
from paddleline.workspace.placement import accelerator_kind, visible_devices

Settings = dict[str, Any]
BUDGETS = {"report.max_latency_ms", "report.max_size_mb", "search.minutes"}
FEW_LABELS = 1500  # samples, of which a val split would be too small to tell, and dear to spare
FOLDS = 5
TEACHER_SHARE = 0.3
EFFORT_ON_AN_ACCELERATOR = 4
UNPRUNED: Settings = {
    "branches.prune": {},
    "branches.quantize": ["base"],
    "branches.export": ["base", "base-int8"],
}
# What a task's search changes for them. A fine-tuned finalist trains again for each fold.
CROSS_VALIDATED: Settings = {
    "prepare.splits.folds": FOLDS,
    "search.rivals": 0,
    "search.finalists": ["fast"],
    "branches.prune": {},
    "branches.quantize": ["base", "fast"],
    "branches.export": ["base", "base-int8", "fast", "fast-int8"],
}
# With no budget, their base is a large network, whose INT8 form would take up to half of the run.
BASE_IN_FLOAT = {"branches.quantize": ["fast"], "branches.export": ["base", "fast", "fast-int8"]}

_MERGED = ("prepare.splits", "train.augment", "train.schedule", "train.teacher")


class Recipes:
    """A task's named starting points: each is a few changes to its settings, and `default` none."""

    named: ClassVar[dict[str, Settings]] = {"default": {}}

    def suggest(self, source: Path, settings: Settings) -> tuple[str, str]:
        """The name of one that suits the data and the user's settings, and the reason."""
        return "default", "It is the only one"

    def suited_to(self, prepare: Any, settings: Settings) -> tuple[str, str]:
        """Like `suggest`, for a task that must read the labels to tell."""
        return self.suggest(prepare.source, settings)

    def fitted_to(self, prepare: Any, settings: Settings) -> Settings:
        """Values that follow from the data, for keys that neither the recipe nor the user sets."""
        return {}

    def brought_by(self, weights: Path, settings: Settings) -> Settings:
        """What a model to start from says of itself, such as its network and its input's size."""
        return {}

    def overridden(self, base: Settings, settings: Settings) -> Settings:
        """A recipe with a user's changes."""
        return base | settings


def has_few_labels(listing: Listing, settings: Settings) -> bool:
    """Whether to cross-validate. Not where the user has set the splits or the variants."""
    keys = "branches", "search.finalists", "prepare.splits.val_share", "prepare.splits.draw"
    has_own_plan = any(key.startswith(keys) for key in settings)
    is_wanted = not has_own_plan and settings.get("prepare.splits.folds", FOLDS)
    return bool(is_wanted) and labelled_count(listing, settings) < FEW_LABELS


def wants_speed(settings: Settings) -> bool:
    has_limit = settings.get("report.max_latency_ms") or settings.get("report.max_size_mb")
    return bool(has_limit or settings.keys() & {"report.min_accuracy", "search.speedup"})


def with_fine_tuned_teacher(settings: Settings, teacher: str) -> Settings:
    """For any unlabelled samples. With minutes, only a teacher that the user names gets a share."""
    if not given(Path(settings.get("search.unlabelled", NO_INPUT))):
        return {}
    minutes = settings.get("search.minutes")
    if not isinstance(minutes, int | float):
        return {"search.teacher": teacher}
    if settings.get("search.teacher"):
        return {"train.minutes": round(TEACHER_SHARE * minutes, 2)}
    console.print(
        "The unlabelled samples are left out: within --minutes, a teacher for them would be no "
        "better than its student. To use them, give no --minutes, or set search.teacher."
    )
    return {}


def is_below_any(settings: Settings, bounds: Mapping[str, float]) -> bool:
    """A value that is no number is left for the check of the params to name."""
    values = ((settings.get(key), bound) for key, bound in bounds.items())
    return any(isinstance(value, int | float) and 0 < value < bound for value, bound in values)


def epochs_for(amount: float, for_one: float, least: float, most: float) -> int:
    """Epochs fall with the root of the data's amount: four times the data takes twice the time."""
    return int(min(max(for_one / math.sqrt(amount), least), most))


def has_accelerator(settings: Settings) -> bool:
    """On this machine or, if the user names a device, on the one that will train."""
    device = str(settings.get("train.device", "auto"))
    kind = accelerator_kind(device)
    return bool(kind and (device != "auto" or visible_devices(kind)))


def effort(settings: Settings) -> int:
    """How much more training is affordable than on a CPU."""
    return EFFORT_ON_AN_ACCELERATOR if has_accelerator(settings) else 1


def length_in_words(epochs: object, settings: Settings) -> str:
    is_timed = settings.get("search.minutes") or settings.get("train.minutes")
    return "as many epochs as the minutes allow" if is_timed else f"{epochs} epochs"


def labelled_count(listing: Listing, settings: Settings) -> int:
    """Of the samples that are not set aside for the test."""
    roles = {name: settings.get(f"prepare.splits.use_{name}_as", name) for name in ("val", "test")}
    return sum(roles.get(entry.split or "train") != "test" for entry in listing.entries)


def recipes_of(task: str) -> Recipes:
    own: Recipes = task_module(task, "recipes").PART if has_module(task, "recipes") else Recipes()
    return own


def recipe(name: str, task: str = DEFAULT_TASK) -> Settings:
    """A named one, or a YAML file with all or some of params.yaml's settings."""
    known = recipes_of(task).named
    if name in known:
        return dict(known[name])
    if not Path(name).is_file():
        choices = ", ".join(known)
        raise UserError(f"There is no recipe {name!r}. Choose from {choices}, or name a file.")
    document = read_document(Path(name))
    if not isinstance(document, Mapping):
        raise UserError(f"{name} must hold sections of params.yaml.")
    settings = dict(flattened(document))
    if "format_version" in settings and settings.get("report.max_latency_ms"):
        settings.setdefault("report.latency_of", "network")  # as in an earlier release's file
    return settings


def flattened(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        dotted = f"{prefix}{key}"
        # Deeper down, a key may be a class's name, with a dot in it.
        if isinstance(value, Mapping) and (not prefix or dotted in _MERGED):
            yield from flattened(value, f"{dotted}.")
        else:
            yield dotted, value


def parse_settings(assignments: Iterable[str]) -> Settings:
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


def apply_settings(document: MutableMapping[str, Any], settings: Settings) -> None:
    """Set dotted keys in place, which keeps the document's comments."""
    for dotted, value in settings.items():
        *parents, key = dotted.split(".")
        section = document
        for parent in parents:
            section = section.setdefault(parent, CommentedMap())
            if not isinstance(section, MutableMapping):
                raise UserError(f"{dotted}: {parent} is a single value, not a section.")
        section[key] = _on_one_line(value)


def reset_settings(document: Any, defaults: Any, keys: Iterable[str]) -> None:
    """Give dotted keys their values in `defaults`, or remove those that it lacks."""
    for dotted in keys:
        own, usual = document, defaults
        *parents, key = dotted.split(".")
        for parent in parents:
            own = own.get(parent) or {}
            usual = usual.get(parent) or {}
        if key in usual:
            own[key] = usual[key]
        else:
            own.pop(key, None)


def _on_one_line(value: Any) -> Any:
    """As the default file writes lists and small sections."""
    if not isinstance(value, dict | list):
        return value
    flat = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    flat.fa.set_flow_style()
    return flat


def budget_settings(
    max_latency_ms: float | None = None,
    max_size_mb: float | None = None,
    min_accuracy: str | None = None,
    minutes: float | None = None,
) -> dict[str, Any]:
    """A limit asks for the most accurate model within it, and a floor alone for the fastest."""
    settings: dict[str, Any] = {
        "report.max_latency_ms": max_latency_ms,
        "report.max_size_mb": max_size_mb,
        "report.min_accuracy": None
        if min_accuracy is None
        else share_in("--min-accuracy", min_accuracy),
        "search.minutes": minutes,
    }
    if max_size_mb:  # which may leave only INT8, so its accuracy is worth every attempt
        settings["quantize.method"] = "auto"
    if max_latency_ms or max_size_mb:
        settings["report.goal"] = "most_accurate"
    elif min_accuracy is not None:
        settings["report.max_drop"] = 1
    return {key: value for key, value in settings.items() if value is not None}


def share_in(flag: str, text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise UserError(f"{flag} {text}: write it as 0.9 or 90%.") from None
    return round(number / 100, 10) if text.endswith("%") or number > 1 else number
