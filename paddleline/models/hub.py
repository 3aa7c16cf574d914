"""Downloads pretrained weights at a fixed revision, so that the same params give the same model.

revisions.txt pins those that Paddleline names. A workspace pins any other when it first gets it.
When you add one there, see that deploy/licences.py states its licence.
"""

import os
from pathlib import Path

LOCK_FILE = Path("pretrained.lock")  # a name and its revision on each line
_OWN_PINS = Path(__file__).with_name("revisions.txt")


class HubRepository:
    """`name` may end in `@` and a revision."""

    def __init__(self, name: str) -> None:
        self.name, _, revision = name.partition("@")
        self._wanted = name  # which may be a branch, and so needs a pin too
        self._revision = _pins().get(name) or revision or None

    def file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download  # slow to import, and seldom needed

        path = Path(hf_hub_download(self.name, name, revision=self._revision))
        if path.parent.name != self._revision:  # the cache names its folder after the commit
            self._revision = pin(self._wanted, path.parent.name)
        return path

    def __str__(self) -> str:
        return f"{self.name}@{self._revision}" if self._revision else self.name


def pin(name: str, revision: str) -> str:
    """Return the revision that `name` is pinned to, which is this one if it had none."""
    pinned = _pins().get(name)
    if not pinned and "DVC_STAGE" in os.environ:  # only a stage runs in a workspace
        with LOCK_FILE.open("a", encoding="utf-8") as lock:
            print(name, revision, file=lock)
    return pinned or revision


def own_pins() -> dict[str, str]:
    return _pins_in(_OWN_PINS)


def _pins() -> dict[str, str]:
    return own_pins() | (_pins_in(LOCK_FILE) if LOCK_FILE.exists() else {})


def _pins_in(file: Path) -> dict[str, str]:
    lines = map(str.split, file.read_text("utf-8").splitlines())
    return {words[0]: words[1] for words in lines if len(words) == 2}
