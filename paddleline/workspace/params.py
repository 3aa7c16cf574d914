"""Reads params.yaml into typed sections, or says exactly what is wrong with it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML

from paddleline.config.benchmark import BenchmarkParams, ScalingParams
from paddleline.config.branches import BranchParams
from paddleline.config.export import ExportParams
from paddleline.config.prepare import PrepareParams
from paddleline.config.preprocess import PreprocessParams
from paddleline.config.profile import ProfileParams
from paddleline.config.prune import PruneParams
from paddleline.config.quantize import QuantizeParams
from paddleline.config.report import ReportParams
from paddleline.config.search import SearchParams
from paddleline.config.section import Section
from paddleline.config.train import TrainParams
from paddleline.config.yaml_limits import YamlFault, load_yaml
from paddleline.errors import UserError

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000
MIN_PROFILED = 6

Keys = tuple[str | int, ...]

SECTIONS: dict[str, type[Section]] = {
    "branches": BranchParams,
    "prepare": PrepareParams,
    "preprocess": PreprocessParams,
    "search": SearchParams,
    "train": TrainParams,
    "profile": ProfileParams,
    "prune": PruneParams,
    "quantize": QuantizeParams,
    "export": ExportParams,
    "benchmark": BenchmarkParams,
    "scaling": ScalingParams,
    "report": ReportParams,
}
ADDED_SECTIONS = ("search",)  # since the first release, whose files lack them
# DVC reads these itself, and knows nothing of our defaults.
_READ_BY_DVC = {
    "prepare": ("source", "labels"),
    "preprocess": ("size",),
    "search": ("variants", "networks", "finalists", "plan", "unlabelled"),
    "train": ("weights", "code", "teacher.weights"),
    "quantize": ("calibration",),
}
# DVC's run cache drops these keys at any depth, and would restore another value's results.
_UNSEEN_BY_DVC = ("size", "nfiles")


def load_params(path: Path) -> dict[str, Section]:
    return parse_params(read_document(path), path.name)


def read_limited(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES:,} bytes, too large for a params file.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def write_document(document: Any, target: Path | BinaryIO) -> None:
    writer = YAML()
    writer.width = 200
    writer.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    writer.dump(document, target)


def read_document(path: Path) -> Any:
    try:
        return load_yaml(read_limited(path))
    except YamlFault as fault:
        raise UserError(fault.at(path.name)) from None


def parse_params(document: Any, filename: str = "params.yaml") -> dict[str, Section]:
    """Check every section, and report all faults at once."""
    if not isinstance(document, Mapping):
        raise UserError(f"{filename} must hold the sections {', '.join(SECTIONS)}.")
    if (version := document.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise UserError(
            f"{filename}: format_version is {version!r}, but this Paddleline reads "
            f"{FORMAT_VERSION}. If the file comes from a newer Paddleline, upgrade."
        )
    faults: list[tuple[Sequence[str | int], str]] = []
    sections: dict[str, Section] = {}

    def parse(name: str, schema: type[Section]) -> None:
        if name in ADDED_SECTIONS and name not in document:
            sections[name] = schema()
            return
        if not isinstance(values := document.get(name), Mapping):
            faults.append(([name], "must be present, as a section of settings"))
            return
        needed = (dotted.split(".") for dotted in _READ_BY_DVC.get(name, ()))
        faults.extend(([name, *keys], "is missing") for keys in needed if not _has(values, keys))
        try:
            sections[name] = schema.model_validate(
                values, context={"finalists": _finalists(document)}
            )
            faults.extend(
                ([name, *keys], "needs another name: DVC would not notice when it changes")
                for keys in _key_paths(values)
                if len(keys) > 1 and keys[-1] in _UNSEEN_BY_DVC
            )
        except ValidationError as error:
            causes: dict[Keys, str] = {}
            for detail in error.errors():  # a value that fits no member of a union has several
                keys, owner = _locate(detail["loc"], schema)
                causes[name, *keys] = _explain(detail, (name, *keys), owner)
            faults.extend(causes.items())

    schemas = dict(SECTIONS)
    parse("branches", BranchParams)
    if isinstance(branches := sections.get("branches"), BranchParams):
        budgets = list(branches.prune.values())
        faults += [
            (["branches", "prune"], f"points at {name}, which is not a pruning section")
            for name in budgets
            if schemas.setdefault(name, PruneParams) is not PruneParams
        ]
        if "prune" not in [*budgets, *document]:
            del schemas["prune"]
        known = [*schemas, "format_version"]
        faults += [([key], _unknown(key, known)) for key in document if key not in known]
    for name, schema in schemas.items():
        if name != "branches":
            parse(name, schema)
    if getattr(sections.get("profile"), "models", MIN_PROFILED) < MIN_PROFILED:
        timed = (name for name, section in sections.items() if getattr(section, "latency_ms", None))
        cause = f"needs measurements: set profile.models to {MIN_PROFILED} or more"
        faults += [([name, "latency_ms"], cause) for name in timed]
    faults += _search_faults(sections)

    if faults:
        raise UserError(
            "\n".join(f"{_place(document, filename, at)} {why}." for at, why in faults).replace(
                "?.", "?"
            )
        )
    return sections


def _finalists(document: Mapping[str, Any]) -> list[str]:
    """`branches` may name them, and is checked before `search` is."""
    search = document.get("search")
    names = search.get("finalists") if isinstance(search, Mapping) else None
    return list(map(str, names)) if isinstance(names, list) else []


def _search_faults(sections: Mapping[str, Section]) -> Iterator[tuple[Keys, str]]:
    search, train, rules = (sections.get(name) for name in ("search", "train", "preprocess"))
    if not isinstance(search, SearchParams) or not search.variants:
        return
    if isinstance(rules, PreprocessParams) and max(search.sizes) > rules.size:
        yield ("search", "sizes"), f"may not exceed preprocess.size ({rules.size})"
    if isinstance(train, TrainParams):
        usual = TrainParams()
        for key in ("model", "model_options", "pretrained", "weights", "code", "task"):
            if getattr(train, key) != getattr(usual, key):
                yield ("train", key), "is set, but the search chooses that. Use another recipe"


def _has(document: Any, keys: Sequence[str]) -> bool:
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


def _locate(location: Keys, schema: Any) -> tuple[Keys, Any]:
    """The keys down to a setting, without pydantic's further detail, and the section it is in."""
    for depth, key in enumerate(location[:-1], 1):
        kind = schema.model_fields[key].annotation
        if not (inner := [k for k in (kind, *get_args(kind)) if hasattr(k, "model_fields")]):
            indices = takewhile(lambda part: isinstance(part, int), location[depth:])
            return (*location[:depth], *indices), schema
        schema = inner[0]
    return location, schema


def _place(document: Any, filename: str, keys: Sequence[str | int]) -> str:
    line = ""
    for key in keys:
        if not isinstance(document, Mapping) or key not in document:
            break
        if position := (getattr(getattr(document, "lc", None), "data", None) or {}).get(key):
            line = f":{position[0] + 1}"
        document = document[key]
    return f"{filename}{line}: {'.'.join(map(str, keys))}"


def _nearest(word: object, choices: Sequence[str]) -> str:
    return get_close_matches(str(word).lower(), choices, n=1, cutoff=0)[0]


def _unknown(key: object, known: Sequence[str], prefix: str = "") -> str:
    return f"is not a setting. Did you mean {prefix}{_nearest(key, known)}?"


def _explain(error: ErrorDetails, keys: Keys, schema: Any) -> str:
    *parents, key = keys
    if error["type"] == "extra_forbidden":
        return _unknown(key, list(schema.model_fields), ".".join(map(str, [*parents, ""])))
    if error["type"] == "missing":
        return "is missing"
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    value = error["input"]
    if isinstance(value, Mapping | list):  # too long to quote
        return cause
    if error["type"] == "literal_error":
        choices = re.findall(r"[\w-]+", error["ctx"]["expected"].replace(" or ", " "))
        cause += f". Did you mean {_nearest(value, choices)}?"
    return f"is {'empty' if value is None else repr(value)}, but {cause[0].lower()}{cause[1:]}"
