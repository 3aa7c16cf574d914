"""Failures that the user can mend."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from paddleline.terminal import escaped


class UserError(Exception):
    """Its message names the place, the cause and the fix, so it needs no traceback."""


class BadInput(UserError):
    """One sample that cannot be used, which need not stop the others. The message is the cause."""


class InputTooLarge(BadInput):
    pass


class LineError(UserError):
    def __init__(self, file: str | None, line: int | None, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}")
        self.file = file
        self.line = line


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        sys.exit(escaped(f"error: {error}"))
