"""Keeps Paddle's start-up chatter from burying our own messages."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO

import paddleline.console  # noqa: F401 (it must meet the real stderr, to know a terminal)


@contextmanager
def quiet_imports() -> Iterator[None]:
    os.environ.setdefault("GLOG_minloglevel", "2")
    warnings.filterwarnings("ignore", "No ccache found")
    with redirect_stderr(StringIO()):  # Paddle prints a warning whenever it is given threads
        yield
