"""Users' text, in the encodings that editors, spreadsheets and archivers really write."""

import re
import unicodedata
from collections import Counter

import chardet

_SIGNS = re.compile(rb"[\0-?]+")  # in no encoding a part of another character
_FEW_BYTES = 32  # such as two names of classes, which cannot tell all code pages apart
_COMMONEST = ("utf-8", "utf-16", "utf-32", "cp1252", "cp1250", "cp1251", "gb18030", "cp932")


def guess_encoding(data: bytes) -> str:
    evidence = data if b"\0" in data[:64] else _foreign_words(data)  # UTF-16 has no plain words
    found = chardet.detect(
        evidence,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=_COMMONEST if len(evidence) < _FEW_BYTES else None,
        compat_names=False,
    )
    return (found["encoding"] or "utf-8").lower()


def _foreign_words(data: bytes) -> bytes:
    """Each once, as paths and numbers would drown them. A stray byte in UTF-8 is no word."""
    words = Counter(word for word in _SIGNS.split(data) if not word.isascii())
    sound = Counter({w: n for w, n in words.items() if w.decode(errors="ignore").encode() == w})
    is_stray = sound and words.total() - sound.total() <= max(1, sound.total() / 20)
    return b" ".join(sound if is_stray else words)


def tidy(name: str) -> str:
    """One spelling for names that look the same: macOS stores accents as separate characters."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
    return name.strip()
