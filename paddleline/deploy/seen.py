"""Which files a bundle's model has learned from, so that a score on them is not taken as fair."""

from collections.abc import Mapping
from pathlib import Path

from paddleline.config.stored import Stored
from paddleline.data.cache import BaseSplit
from paddleline.deploy.bundle import Bundle

SEEN_FILE = "seen.json"
DIGEST_BYTES = 8


class Seen(Stored):
    """By split, the start of each file's SHA-256. val guided the choices."""

    splits: dict[str, list[str]]


def write_seen(splits: Mapping[str, BaseSplit], folder: Path) -> None:
    digests = {name: sorted(map(short, split.digests())) for name, split in splits.items()}
    Seen(splits=digests).write(folder / SEEN_FILE)


def read_seen(bundle: Bundle, folder: Path) -> dict[str, str] | None:
    """Each short digest's split. A bundle may be too old to say, or have left the file behind."""
    if SEEN_FILE not in bundle.checksums or not (folder / SEEN_FILE).exists():
        return None
    splits = Seen.read(bundle.intact(folder, SEEN_FILE)).splits
    return {digest: name for name in ("val", "train") for digest in splits.get(name, ())}


def short(digest: bytes) -> str:
    return digest[:DIGEST_BYTES].hex()
