"""Users' text, in the encodings that editors, spreadsheets and archivers really write."""

import re
import unicodedata
from collections import Counter

import chardet

_SIGNS = re.compile(rb"[\0-?]+")  # in no encoding a part of another character
# A few names of classes fit several code pages about equally, and these two are the commonest.
_PRIOR_ODDS = {"cp1252": 2.5, "gb18030": 3}
# A lone letter or Chinese character is also a letter or two of most other alphabets.
_FOR_SINGLE_CHARACTERS = ("utf-8", "cp932", *_PRIOR_ODDS)


def guess_encoding(data: bytes) -> str:
    evidence = data if b"\0" in data[:64] else _foreign_words(data)  # UTF-16 has no plain words
    guesses = chardet.detect_all(
        evidence,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=None if re.search(rb"\S{3}", evidence) else _FOR_SINGLE_CHARACTERS,
        compat_names=False,
    )
    best = max(
        guesses, key=lambda own: own["confidence"] * _PRIOR_ODDS.get(own["encoding"] or "", 1)
    )
    return (best["encoding"] or "utf-8").lower()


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
