"""Turns the ordinary accidents of a long run into messages that say what to do."""

import errno
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paddleline.errors import UserError

_CARRY_ON = "Finished stages are kept, and training carries on from its last checkpoint."
_NEARLY_FULL = 2**20  # bytes


@contextmanager
def explained(stage: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise UserError(f"{stage} was interrupted. Run again. {_CARRY_ON}") from None
    except Exception as error:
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
