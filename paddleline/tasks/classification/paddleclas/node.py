"""A part of a PaddleClas config that remembers which keys were read, so none is lost silently."""

import ast
import operator
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from paddleline.errors import UserError

T = TypeVar("T")
Settings = dict[str, Any]  # by dotted key of params.yaml

_REQUIRED: Any = object()
_MAX_EXPRESSION = 100
_ARITHMETIC: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}


@dataclass
class Findings:
    warnings: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    nodes: list["Node"] = field(default_factory=list)


class Node:
    def __init__(self, values: Any, path: str, findings: Findings) -> None:
        if values is not None and not isinstance(values, Mapping):
            raise UserError(f"{path or 'The config'} must be a section of settings.")
        self.path = path
        self._findings = findings
        self._unread = {str(key): value for key, value in (values or {}).items()}
        findings.nodes.append(self)

    def __contains__(self, key: str) -> bool:
        return self._unread.get(key) is not None

    def take(self, key: str, default: Any = _REQUIRED) -> Any:
        value = _evaluate(self._unread.pop(key, None))
        if value is None and default is _REQUIRED:
            self.stop(key, "is missing")
        return default if value is None else value

    def number(self, key: str, default: Any = _REQUIRED) -> Any:
        value = self.take(key, default)
        if value is not default and type(value) not in (int, float):
            self.stop(key, f"is {reprlib.repr(value)}, which is not a number")
        return value

    def numbers(self, key: str, default: Any = _REQUIRED) -> Any:
        values = self.take(key, default)
        if values is default:
            return default
        if not isinstance(values, list):
            values = [values]
        values = [_evaluate(value) for value in values]
        if not values or any(type(value) not in (int, float) for value in values):
            self.stop(key, f"is {reprlib.repr(values)}, which is not a list of numbers")
        return values

    def choice(self, key: str, choices: Mapping[str, T], default: Any = _REQUIRED) -> T:
        name = self.take(key, default)
        if not isinstance(name, str) or name not in choices:
            self.stop(key, f"is {reprlib.repr(name)}, and Paddleline has {', '.join(choices)}")
        return choices[name]

    def is_null(self, key: str) -> bool:
        return key in self._unread and _evaluate(self._unread[key]) is None

    def child(self, key: str) -> "Node":
        return Node(self.take(key, None), self._path_to(key), self._findings)

    def children(self) -> Iterator[tuple[str, "Node"]]:
        return ((key, self.child(key)) for key in list(self._unread))

    def steps(self, key: str) -> Iterator[tuple[str, "Node"]]:
        """A list of one-key sections, as transforms and losses are written."""
        items = self.take(key, [])
        if not isinstance(items, list):
            self.stop(key, "must be a list")
        for item in items:
            yield from Node(item, self._path_to(key), self._findings).children()

    def expect(self, key: str, *harmless: Any) -> None:
        """Refuse a setting that Paddleline lacks, unless its value makes no difference."""
        value = self.take(key, harmless[0])
        if value not in harmless:
            self.refuse(key, f"is {reprlib.repr(value)}, and Paddleline has only {harmless[0]}")

    def leave_out(self, why: str, *keys: str) -> None:
        """Drop settings that do not change what is learned, with a warning for each."""
        for key in keys:
            if key in self._unread:
                del self._unread[key]
                self.warn(key, f"is left out: {why}")

    def leave_all_out(self, why: str) -> None:
        self.leave_out(why, *self._unread)

    def warn(self, key: str, remark: str) -> None:
        self._findings.warnings.append(f"{self._path_to(key)} {remark}.")

    def refuse(self, key: str, cause: str) -> None:
        """Record an error and go on, so that all are reported together. `stop` raises at once."""
        self._findings.refusals.append(f"{self._path_to(key)} {cause}.")

    def stop(self, key: str, cause: str) -> NoReturn:
        raise UserError(f"{self._path_to(key)} {cause}.")

    def refuse_whole(self) -> None:
        self._unread.clear()
        self.refuse("", "has no counterpart in Paddleline")

    def refuse_unread(self) -> None:
        for key in self._unread:
            self.refuse(key, "has no counterpart in Paddleline")

    def _path_to(self, key: str) -> str:
        return ".".join(filter(None, (self.path, key)))


def _evaluate(value: Any) -> Any:
    """PaddleClas evaluates text such as `1.0/255.0`. Here only arithmetic on numbers is read."""
    if value == "None":
        return None
    if isinstance(value, str) and len(value) <= _MAX_EXPRESSION:
        with suppress(SyntaxError, ValueError, KeyError, ArithmeticError):
            return _calculate(ast.parse(value.strip(), mode="eval").body)
    return value


def _calculate(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return value
        case ast.UnaryOp(op, operand):
            return _ARITHMETIC[type(op)](_calculate(operand))
        case ast.BinOp(left, op, right):
            return _ARITHMETIC[type(op)](_calculate(left), _calculate(right))
    raise ValueError
