"""Keeps processes that take turns on the same cores.

A core that has just been idle is slow for some tens of milliseconds. With each turn waking another
one, models measured 20% to 45% slower than they run in a loop.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def sharing_cores(processes: Collection[int], count: int) -> Iterator[None]:
    """Confine these processes, and this one, to `count` cores. Outside Linux, do nothing."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    allowed = os.sched_getaffinity(0)
    everyone = [os.getpid(), *processes]
    _confine(everyone, sorted(allowed)[-count:])
    try:
        yield
    finally:
        _confine(everyone, allowed)


def _confine(processes: list[int], cores: Collection[int]) -> None:
    for process in processes:
        for thread in Path(f"/proc/{process}").glob("task/*"):
            with suppress(ProcessLookupError):  # it has just ended
                os.sched_setaffinity(int(thread.name), cores)
