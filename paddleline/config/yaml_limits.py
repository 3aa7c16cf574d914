"""Loads YAML within limits, so that a fault of any kind is named with its line, and quickly."""

from typing import Any

import yaml
from ruamel.yaml import YAML, RoundTripConstructor, YAMLError
from ruamel.yaml.composer import Composer

MAX_DEPTH = 50
MAX_VALUES = 50_000  # once every alias is written out


class YamlFault(Exception):
    def __init__(self, cause: str, mark: Any) -> None:
        super().__init__(cause)
        self.line: int | None = mark.line + 1 if mark else None

    def at(self, name: str) -> str:
        return f"{name}:{self.line}: {self}." if self.line else f"{name}: {self}."


class _Limits:
    """A mixin that limits depth and size, for the composer of PyYAML or of ruamel.yaml."""

    _nesting = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        sizes: dict[int, int] = vars(self).setdefault("_sizes", {})
        mark = getattr(self, "parser", self).peek_event().start_mark  # type: ignore[union-attr]
        if self._nesting >= MAX_DEPTH:
            raise YamlFault(f"the values are nested over {MAX_DEPTH} deep", mark)
        self._nesting += 1
        node = super().compose_node(parent, index)  # type: ignore[misc]
        self._nesting -= 1
        if node.end_mark is None:  # it is still open, so this was an alias within it
            raise YamlFault("an alias refers to the value that holds it", mark)
        if id(node) not in sizes:
            sizes[id(node)] = 1 + sum(sizes[id(child)] for child in _children(node))
        if max(len(sizes), sizes[id(node)]) > MAX_VALUES:
            raise YamlFault(
                f"with its aliases written out, it has over {MAX_VALUES:,} values", mark
            )
        return node


def _children(node: Any) -> list[Any]:
    """A sequence's items, or a mapping's keys and values."""
    if not isinstance(node.value, list):
        return []
    children: list[Any] = []
    for item in node.value:
        if isinstance(item, tuple):
            children.extend(item)
        else:
            children.append(item)
    return children


class _Values:
    """A constructor mixin that gives the line of a value that parses but is invalid: 2024-13-45."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)  # type: ignore[misc]
        except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
            kind = str(node.tag).rpartition(":")[2].replace("timestamp", "date")
            cause = f"{str(node.value)[:40]} is not a valid {kind} ({str(error)[:60]})"
            raise YamlFault(f"{cause}. If it is text, put it in quotes", node.start_mark) from None


class _Composer(_Limits, Composer): ...


class _Constructor(_Values, RoundTripConstructor): ...


class _Loader(_Limits, _Values, yaml.SafeLoader): ...


def load_yaml(text: bytes | str) -> Any:
    """YAML 1.2, with its comments and line numbers. In 1.2, `1e-3` is a number."""
    loader = YAML()
    loader.Composer = _Composer
    loader.Constructor = _Constructor
    try:
        return loader.load(text)
    except YAMLError as error:
        raise _invalid(error) from None


def load_yaml_1_1(text: bytes) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise _invalid(error) from None


def _invalid(error: Exception) -> YamlFault:
    cause = " ".join(str(getattr(error, "problem", None) or error).split())
    if hasattr(error, "character"):
        cause += ". Save it as UTF-8"
    return YamlFault(f"not valid YAML: {cause}", getattr(error, "problem_mark", None))
