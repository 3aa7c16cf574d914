"""Users' text on a terminal."""

import re

# Control codes but tab and newline, and the marks that reverse the text after them.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """A terminal would obey an escape code in a file's name."""
    return _CONTROL.sub(lambda code: code[0].encode("unicode_escape").decode(), text)
