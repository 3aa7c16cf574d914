"""The class-name file beside a label list, and the labels that it gives meaning to."""

import re
from collections import Counter
from difflib import get_close_matches

from paddleline.data.label_table import numbered_lines
from paddleline.data.listing import Entry
from paddleline.data.text import tidy
from paddleline.errors import LineError, UserError

_ID_THEN_NAME = re.compile(r'"?(\d{1,9})(?:\.0+)?"?\s*[\s,;:]\s*(\S.*)')
_HEADINGS = {"name", "names", "class", "classes", "classname", "classnames", "label", "labels"}


def parse_class_names(text: str, filename: str) -> dict[int, str]:
    """Names by id, from lines of `name` or of `id name`."""
    lines = [line.strip(" \t,;") for _, line in numbered_lines(text, filename)]
    matches = [_ID_THEN_NAME.fullmatch(line) for line in lines]
    start = next((i for i, match in enumerate(matches) if match), len(lines))
    numbered = {int(match[1]): match[2] for match in matches if match}
    # Names such as `7 up` can pass for numbered lines, but not for a run that starts at 0 or 1.
    if len(numbered) == len(lines) - start > max(start - 1, 1) and min(numbered) <= 1:
        names = dict(sorted(numbered.items()))
    else:
        has_heading = lines and re.sub(r"[\W_]", "", lines[0].casefold()) in _HEADINGS
        names = dict(enumerate(lines[1:] if has_heading else lines))
    if not names:
        raise UserError(f"{filename} holds no class names.")
    names = {id_: tidy(name.strip('"')) for id_, name in names.items()}
    uses = Counter(names.values())  # ImageNet has a bird and a machine called `crane`
    return {id_: name if uses[name] == 1 else f"{name} ({id_})" for id_, name in names.items()}


def name_labels(entries: list[Entry], names: dict[int, str]) -> None:
    """Replace each label, a number or a name in any letter case, with the class's own name."""
    meaning = {name.casefold(): name for name in names.values()}
    meaning |= {name: name for name in names.values()}
    used = {label for entry in entries for label in entry.labels}
    # Classes may be called 1 to 5 themselves; labels are ids only if they all can be.
    if not used <= meaning.keys() or used <= set(map(str, names)):
        meaning |= {str(id_): name for id_, name in names.items()}
    for entry in entries:
        try:
            entry.labels = tuple(meaning.get(n) or meaning[n.casefold()] for n in entry.labels)
        except KeyError as error:
            cause = _why_unknown(error.args[0], names, used)
            raise LineError(entry.listed_in, entry.line, cause) from None


def _why_unknown(label: str, names: dict[int, str], used: set[str]) -> str:
    if not label.removeprefix("-").isdecimal():
        nearest = get_close_matches(label, names.values(), n=1, cutoff=0)[0]
        return f"label {label} is not in the class-name file. Did you mean {nearest}?"
    first, last = min(names), max(names)
    if int(label) == last + 1 and str(first) not in used:
        hint = f"Do the labels start at {first + 1}?"
    elif int(label) == first - 1 and str(last) not in used:
        hint = f"Do the labels start at {first - 1}?"
    else:
        hint = "Is a name missing from the class-name file?"
    return f"label {label} is out of range for {len(names)} classes ({first} to {last}). {hint}"
