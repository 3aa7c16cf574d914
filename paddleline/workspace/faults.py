"""Says what is wrong with a setting, where it stands, and what was probably meant."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import CommentedMap

Keys = tuple[str | int, ...]


class Fault(NamedTuple):
    keys: Keys
    cause: str  # to follow the setting's name

    def message(self, document: Any, filename: str) -> str:
        line = _line_of(document, self.keys)
        place = f"{filename}:{line}" if line else filename
        return f"{place}: {'.'.join(map(str, self.keys))} {self.cause}.".replace("?.", "?")


def validation_faults(error: ValidationError, section: str, schema: Any) -> list[Fault]:
    causes: dict[Keys, str] = {}
    for detail in error.errors():  # a value that fits no member of a union has several
        keys, owner = _locate(detail["loc"], schema)
        causes[section, *keys] = _explain(detail, (section, *keys), owner)
    return [Fault(keys, cause) for keys, cause in causes.items()]


def not_a_setting(key: object, known: Sequence[str], prefix: str = "") -> str:
    return f"is not a setting. Did you mean {prefix}{_nearest(key, known)}?"


def _line_of(document: Any, keys: Keys) -> int | None:
    """That of the innermost key that is present. A key that a program added has none."""
    line = None
    for key in keys:
        if not isinstance(document, CommentedMap) or key not in document:
            break
        positions = document.lc.data or {}
        if key in positions:
            line = positions[key][0] + 1
        document = document[key]
    return line


def _locate(location: Keys, schema: Any) -> tuple[Keys, Any]:
    """The keys down to a setting, without pydantic's further detail, and the section it is in."""
    for depth, key in enumerate(location[:-1], 1):
        kind = schema.model_fields[key].annotation
        sections = [option for option in (kind, *get_args(kind)) if hasattr(option, "model_fields")]
        if not sections:
            indices = takewhile(lambda part: isinstance(part, int), location[depth:])
            return (*location[:depth], *indices), schema
        schema = sections[0]
    return location, schema


def _nearest(word: object, choices: Sequence[str]) -> str:
    return get_close_matches(str(word).lower(), choices, n=1, cutoff=0)[0]


def _explain(error: ErrorDetails, keys: Keys, schema: Any) -> str:
    *parents, key = keys
    if error["type"] == "extra_forbidden":
        return not_a_setting(key, list(schema.model_fields), ".".join(map(str, [*parents, ""])))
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
