"""Reads the class-name file beside a label list, and maps labels to its names."""

import json
import re
from collections import Counter
from difflib import get_close_matches

from paddleline.data.names import unpadded
from paddleline.errors import LineError, UserError
from paddleline.labels.listing import Entry, Listing, Problem
from paddleline.labels.params import setting
from paddleline.sources.source import Source
from paddleline.sources.text import tidy
from paddleline.vision.labels.params import ReadingParams
from paddleline.vision.labels.tables.delimited import numbered_lines
from paddleline.vision.labels.tables.table import decoded, read_label_file

_ID_THEN_NAME = re.compile(r'"?(\d{1,9})(?:\.0+)?"?\s*[\s,;:]\s*(\S.*)')
_HEADINGS = {"name", "names", "class", "classes", "classname", "classnames", "label", "labels"}


def read_class_names(
    holder: Source, name: str, labels: set[str], listing: Listing, params: ReadingParams
) -> dict[int, str]:
    """Return names by id, and note the file in `listing`."""
    text, encoding = decoded(read_label_file(holder, name), name, params.encoding)
    is_json = name.lower().endswith(".json")
    names = _from_json(text, name) if is_json else _from_lines(text, name, labels)
    if not names:
        raise UserError(f"{name} holds no class names.")
    listing.facts.append(f"Class names: from {name}")
    listing.label_files.append(holder.path / name)
    non_ascii = [class_name for class_name in names.values() if not class_name.isascii()]
    if non_ascii and not params.encoding and not encoding.startswith("utf"):
        remark = Problem.of_encoding(name, encoding, non_ascii[0], setting("encoding"))
        listing.remarks.append(remark)
    return _unique_names(names)


def _unique_names(names: dict[int, str]) -> dict[int, str]:
    """Tidy the names, order them by id, and add the id to any that is used twice."""
    names = {id_: tidy(name.strip('"')) for id_, name in sorted(names.items())}
    uses = Counter(names.values())  # ImageNet has a bird and a machine called `crane`
    return {id_: name if uses[name] == 1 else f"{name} ({id_})" for id_, name in names.items()}


def _from_json(text: str, filename: str) -> dict[int, str]:
    try:
        document = json.loads(text.lstrip("\ufeff"))
        pairs = document.items() if isinstance(document, dict) else enumerate(document)
        names = {}
        for key, value in pairs:
            if isinstance(value, int):  # {"cat": 0}
                names[int(value)] = str(key)
            else:
                names[int(key)] = str(value)
        return names
    except (ValueError, TypeError, RecursionError):
        raise UserError(f'{filename} is not a list of names, or like {{"0": "cat"}}.') from None


def _from_lines(text: str, filename: str, labels: set[str]) -> dict[int, str]:
    """From lines of `name` or of `id name`."""
    lines = [line.strip(" \t,;") for _, line in numbered_lines(text, filename)]
    matches = [_ID_THEN_NAME.fullmatch(line) for line in lines]
    start = next((i for i, match in enumerate(matches) if match), len(lines))
    numbered = {int(match[1]): match[2] for match in matches if match}
    # Names such as `7 up` can pass for numbered lines, but not for a run that starts at 0 or 1.
    rest_is_numbered = len(numbered) == len(lines) - start
    is_run = rest_is_numbered and len(numbered) > max(start - 1, 1) and min(numbered) <= 1
    # In `1 star` and `2 stars`, the number is a part of the name.
    is_one_unit = len({name.rstrip("s") for name in numbered.values()}) == 1
    if is_run and not is_one_unit and not labels <= set(lines):
        return numbered
    has_heading = lines and re.sub(r"[\W_]", "", lines[0].casefold()) in _HEADINGS
    return dict(enumerate(lines[1:] if has_heading else lines))


def name_labels(entries: list[Entry], names: dict[int, str]) -> None:
    """Replace each label, a number or a name in any letter case, with the class's own name."""
    meaning = {name.casefold(): name for name in names.values()}
    meaning |= {name: name for name in names.values()}
    used = {label for entry in entries for label in entry.labels}
    # Classes may be called 1 to 5 themselves; labels are ids only if they all can be.
    if not used <= meaning.keys() or used <= set(map(str, names)):
        meaning |= {str(id_): name for id_, name in names.items()}
        meaning |= {label: meaning[unpadded(label)] for label in used if unpadded(label) in meaning}
    for entry in entries:
        try:
            entry.labels = tuple(meaning.get(n) or meaning[n.casefold()] for n in entry.labels)
        except KeyError as error:
            cause = _why_unknown(error.args[0], names, used)
            if not entry.listed_in:
                raise UserError(f"{entry.file}: {cause}") from None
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
