"""Users' text, in the encodings that editors, spreadsheets and archivers really write."""

import unicodedata

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]


def decode_text(data: bytes) -> str:
    # File names look like noise to the library, so its plausibility threshold is lifted.
    return str(from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best() or "")


def tidy(name: str) -> str:
    """One spelling for names that look the same: macOS stores accents as separate characters."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()).strip()
