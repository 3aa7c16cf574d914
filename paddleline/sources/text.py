"""Users' text, in the encodings that editors, spreadsheets and archivers really write."""

import unicodedata

from charset_normalizer import from_bytes

# Short names say too little to tell more code pages apart. Others are set by the user.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]


def guess_encoding(data: bytes) -> str:
    # File names look like noise to the library, so its plausibility threshold is lifted.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    # It may rank a code page above UTF-8 for a few short names, so valid UTF-8 always wins.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    return best.encoding.replace("_", "-") if best else "latin-1"


def tidy(name: str) -> str:
    """One spelling for names that look the same: macOS stores accents as separate characters."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
    return name.strip()
