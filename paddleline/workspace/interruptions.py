"""Turns the ordinary accidents of a long run into messages that say what to do."""

import errno
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paddleline.errors import UserError

_CARRY_ON = "Finished stages are kept, and training carries on from its last checkpoint."
_NEARLY_FULL = 2**20  # bytes


@contextmanager
def explained(stage: str) -> Iterator[None]:
    interrupts = []

    def note_and_raise(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, note_and_raise)
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if interrupts:  # within a backward pass, Paddle turns it into an OSError
            raise UserError(f"{stage} was interrupted. Run again. {_CARRY_ON}") from None
        # Libraries report a failed write in many ways, and some only by a truncated file.
        places = Path.cwd(), Path(tempfile.gettempdir())
        full = [place for place in places if shutil.disk_usage(place).free < _NEARLY_FULL]
        if not full and getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
            raise
        # Python may have cut its bytecode short, and would fail on that in every later run.
        for code in ("paddleline", "stages"):
            for cached in list(Path(code).rglob("__pycache__")):
                shutil.rmtree(cached, ignore_errors=True)
        raise UserError(
            f"The disk of {(full or places)[0]} is full, so {stage} stopped. Free some space "
            f"(`dvc gc --workspace` drops older results), and run again. {_CARRY_ON}"
        ) from None
