"""Long work on one sample checks in here, so that a server can show its progress, or stop it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def check_in(done: float | None = None) -> None:
    """`done` is the share of the work, where that is known. The listener may raise."""
    listener = _listener.get()
    if listener:
        listener(done)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
