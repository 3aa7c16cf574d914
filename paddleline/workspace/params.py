"""Reads params.yaml into typed sections, or says exactly what is wrong with it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from paddleline.compress.prune.params import ProfileParams, PruneParams
from paddleline.compress.quantize.params import QuantizeParams
from paddleline.config.branches import BranchParams
from paddleline.config.section import Section
from paddleline.config.tasks import DEFAULT_TASK, kinds_of, task_folders, task_module
from paddleline.data.params import BasePreprocessing
from paddleline.deploy.params import ExportParams
from paddleline.errors import UserError
from paddleline.labels.params import BasePrepareParams, BaseReviewParams
from paddleline.measure.params import BenchmarkParams, ScalingParams
from paddleline.search.goal import ReportParams
from paddleline.search.params import BaseSearchParams
from paddleline.training.params import BaseFitParams, BaseTrainParams
from paddleline.workspace.documents import read_document
from paddleline.workspace.faults import Fault, Keys, not_a_setting, validation_faults

FORMAT_VERSION = 1
MIN_PROFILED = 6

# In the order of params.yaml. A task's params.py replaces those that it has more to say in.
_CORE_SECTIONS: dict[str, type[Section]] = {
    "report": ReportParams,
    "prepare": BasePrepareParams,
    "preprocess": BasePreprocessing,
    "train": BaseTrainParams,
    "prune": PruneParams,
    "quantize": QuantizeParams,
    "export": ExportParams,
    "branches": BranchParams,
    "search": BaseSearchParams,
    "review": BaseReviewParams,
    "benchmark": BenchmarkParams,
    "profile": ProfileParams,
    "scaling": ScalingParams,
}
# Stored files have these, whose values now follow from other settings.
RETIRED_KEYS = ("prepare.builds_on", "search.plan", "search.teacher_reads")
# DVC's run cache drops these keys at any depth, and would restore another value's results.
_UNSEEN_BY_DVC = ("size", "nfiles")


def sections_of(task: str) -> dict[str, type[Section]]:
    own: dict[str, type[Section]] = task_module(task, "params").SECTIONS
    return _CORE_SECTIONS | own


def load_params(path: Path) -> dict[str, Section]:
    return parse_params(read_document(path), path.name)


def parse_params(document: Any, filename: str = "params.yaml") -> dict[str, Section]:
    """Check every section, and report all faults at once."""
    _require_readable(document, filename)
    parser = _Parser(document)
    schemas = sections_of(task_in(document, filename))
    branches = parser.parse("branches", schemas.pop("branches"))
    if isinstance(branches, BranchParams):  # else there is no telling which sections belong
        parser.add_pruning_sections(schemas, branches)
        parser.refuse_other_sections(["branches", *schemas, "format_version"])
    for name, schema in schemas.items():
        parser.parse(name, schema)
    faults = list(parser.faults)
    for check in _CHECKS:
        faults += check(parser.sections)
    if faults:
        raise UserError("\n".join(fault.message(document, filename) for fault in faults))
    return parser.sections


class _Parser:
    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = document
        self.sections: dict[str, Section] = {}
        self.faults: list[Fault] = []

    def parse(self, name: str, schema: type[Section]) -> Section | None:
        values = self._document.get(name, {} if name in _CORE_SECTIONS else None)
        if isinstance(values, Mapping):
            kept = {key: own for key, own in values.items() if f"{name}.{key}" not in RETIRED_KEYS}
            self._validate(name, schema, kept)
        else:
            self.faults.append(Fault((name,), "must be present, as a section of settings"))
        return self.sections.get(name)

    def add_pruning_sections(
        self, schemas: dict[str, type[Section]], branches: BranchParams
    ) -> None:
        """Each pruned variant names the section that holds its budget, or its student."""
        budgets = list(branches.prune.values())
        kinds = {name: schemas[name] for name in ("prune", "distill") if name in schemas}
        for name in budgets:
            is_student = "distill" in kinds and has_key(self._document, (name, "student"))
            own = schemas.setdefault(name, kinds["distill" if is_student else "prune"])
            if name == "branches" or own not in kinds.values():
                cause = f"points at {name}, which is not a pruning section"
                self.faults.append(Fault(("branches", "prune"), cause))
        for name in kinds:
            if name not in budgets and name not in self._document:
                del schemas[name]

    def refuse_other_sections(self, known: list[str]) -> None:
        unknown = [key for key in self._document if key not in known]
        self.faults += [Fault((key,), not_a_setting(key, known)) for key in unknown]

    def _validate(self, name: str, schema: type[Section], values: Mapping[str, Any]) -> None:
        try:
            context = {"finalists": _finalists(self._document)}
            self.sections[name] = schema.model_validate(values, context=context)
        except ValidationError as error:
            self.faults += validation_faults(error, name, schema)
            return
        for path in _key_paths(values):
            if len(path) > 1 and path[-1] in _UNSEEN_BY_DVC:
                cause = "needs another name: DVC would not notice when it changes"
                self.faults.append(Fault((name, *path), cause))


def _require_readable(document: Any, filename: str) -> None:
    if not isinstance(document, Mapping):
        raise UserError(f"{filename} must hold the sections {', '.join(_CORE_SECTIONS)}.")
    version = document.get("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise UserError(
            f"{filename}: format_version is {version!r}, but this Paddleline reads "
            f"{FORMAT_VERSION}. If the file comes from a newer Paddleline, upgrade."
        )


def task_in(document: Mapping[str, Any], filename: str) -> str:
    """It decides what the other settings are, so it is checked alone."""
    task = document["prepare"]["task"] if has_key(document, ("prepare", "task")) else DEFAULT_TASK
    known = list(task_folders())
    if task not in known:
        cause = f"is {task!r}, but must be one of {', '.join(known)}"
        raise UserError(Fault(("prepare", "task"), cause).message(document, filename))
    return str(task)


def _finalists(document: Mapping[str, Any]) -> list[str]:
    """`branches` may name them, and is checked before `search` is."""
    search = document.get("search")
    names = search.get("finalists") if isinstance(search, Mapping) else None
    return list(map(str, names)) if isinstance(names, list) else []


def _unit_faults(sections: Mapping[str, Any]) -> Iterator[Fault]:
    for name, key in (("report", "max_drop"), ("report", "min_accuracy"), ("quantize", "max_drop")):
        value = getattr(sections.get(name), key, None) or 0
        if value > 1 and "prepare" in sections:
            from paddleline.models.metric import metric_of  # slow to import

            if metric_of(kinds_of(sections["prepare"].task)[0]).unit.is_fraction:
                cause = f"is {value:g}, but must be a fraction: 0.01 is one point"
                yield Fault((name, key), cause)


def _latency_faults(sections: Mapping[str, Section]) -> Iterator[Fault]:
    profile = sections.get("profile")
    if not isinstance(profile, ProfileParams) or profile.models >= MIN_PROFILED:
        return
    for name, section in sections.items():
        if isinstance(section, PruneParams) and section.latency_ms:
            cause = f"needs measurements: set profile.models to {MIN_PROFILED} or more"
            yield Fault((name, "latency_ms"), cause)


def _fold_faults(sections: Mapping[str, Section]) -> Iterator[Fault]:
    prepare, branches = sections.get("prepare"), sections.get("branches")
    has_folds = isinstance(prepare, BasePrepareParams) and prepare.splits.folds
    if (
        has_folds
        and isinstance(branches, BranchParams)
        and any(map(branches.needs, branches.prune))
    ):
        cause = "must be 0 where a model is pruned or distilled, which takes a val split to judge"
        yield Fault(("prepare", "splits", "folds"), cause)


def _search_faults(sections: Mapping[str, Section]) -> Iterator[Fault]:
    search = sections.get("search")
    if not isinstance(search, BaseSearchParams) or not search.variants:
        return
    rules = sections.get("preprocess")
    if isinstance(rules, BasePreprocessing) and max(search.sizes) > rules.nominal_size:
        yield Fault(("search", "sizes"), f"may not exceed preprocess.size ({rules.nominal_size})")
    train = sections.get("train")
    if isinstance(train, BaseTrainParams):
        for key in train.chosen_by_search:
            usual = type(train).model_fields[key].get_default(call_default_factory=True)
            if getattr(train, key) != usual:
                cause = "is set, but the search chooses that. Use another recipe"
                yield Fault(("train", key), cause)


def _onnx_faults(sections: Mapping[str, Section]) -> Iterator[Fault]:
    train, branches = sections.get("train"), sections.get("branches")
    if not isinstance(train, BaseTrainParams) or not train.is_onnx:
        return
    cause = "but train.weights is an ONNX model, which cannot be trained or pruned"
    if isinstance(train, BaseFitParams) and train.epochs:
        yield Fault(("train", "epochs"), f"is not 0, {cause}")
    if isinstance(branches, BranchParams) and any(map(branches.needs, branches.prune)):
        yield Fault(("branches", "prune"), f"is not empty, {cause}")


def _format_faults(sections: Mapping[str, Any]) -> Iterator[Fault]:
    formats = getattr(sections.get("export"), "formats", ())
    if not formats or not {"prepare", "train"} <= sections.keys():
        return
    from paddleline.deploy.part import inference_part  # slow to import

    task = sections["prepare"].task
    lacking = inference_part(kinds_of(task)[0]).refused_formats
    train = sections["train"]
    refused = train.refused_formats()
    for network in getattr(sections.get("search"), "networks", ()):
        refused |= train.model_copy(update={"model": network}).refused_formats()
    refused |= dict.fromkeys(lacking, f"the task {task} does not offer it")
    for name in formats:
        if name in refused:
            yield Fault(("export", "formats"), f"has {name}, but {refused[name]}")


_CHECKS = (
    _unit_faults,
    _latency_faults,
    _fold_faults,
    _search_faults,
    _onnx_faults,
    _format_faults,
)


def has_key(document: Any, keys: Sequence[str]) -> bool:
    for key in keys:
        if not isinstance(document, Mapping) or key not in document:
            return False
        document = document[key]
    return True


def _key_paths(value: Any) -> Iterator[Keys]:
    if isinstance(value, Mapping | list):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield (key,)
            yield from ((key, *keys) for keys in _key_paths(inner))
