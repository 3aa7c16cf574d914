"""Help that names values as a user would, where Typer would show their Python types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

_WORDS = {"bool": "", "int": "N", "float": "NUMBER", "path": "PATH", "str": "TEXT"}


class _PlainTypes:
    def get_params(self, ctx: Any) -> list[Any]:
        params: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            word = _word_for(param, ctx)
            param.display_type_rich = lambda ctx, word=word: word
        return params


class PlainCommand(_PlainTypes, TyperCommand):
    pass


class PlainGroup(_PlainTypes, TyperGroup):
    pass


def _word_for(param: Any, ctx: Any) -> str:
    if not isinstance(param, TyperOption):  # an argument's name says it
        return ""
    shown = param.metavar or param.display_type(ctx)
    kind = shown.lower().strip("<>]").removeprefix("list[").removesuffix(" range")
    return _WORDS.get(kind, shown.strip("<>"))
