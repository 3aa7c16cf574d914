"""Reads the class-name file beside a label list, and maps labels to its names."""

import re
from collections import Counter
from collections.abc import Collection
from difflib import get_close_matches

from paddleline.data.names import heading_key, unpadded
from paddleline.errors import LineError, UserError
from paddleline.labels.files import LabelFile
from paddleline.labels.listing import Entry, Listing
from paddleline.sources.text import tidy

_ID_THEN_NAME = re.compile(r'"?(\d{1,9})(?:\.0+)?"?\s*[\s,;:]\s*(\S.*)')
_HEADINGS = {"name", "names", "class", "classes", "classname", "classnames", "label", "labels"}


def read_class_names(file: LabelFile, labels: Collection[str] = ()) -> dict[int, str]:
    """By id. `labels` are those that the data uses."""
    found = _from_json(file) if file.has_suffix(".json") else _from_lines(file, labels)
    if not found:
        raise UserError(f"{file.name} holds no class names.")
    names = {id_: tidy(name.strip('"')) for id_, name in sorted(found.items())}
    uses = Counter(names.values())  # ImageNet has a bird and a machine called `crane`
    return {id_: name if uses[name] == 1 else f"{name} ({id_})" for id_, name in names.items()}


def note_class_file(listing: Listing, file: LabelFile) -> None:
    listing.facts.append(f"Class names: from {file.name}")
    listing.label_files.append(file.holder.path / file.name)
    listing.remarks += file.remarks


def _from_json(file: LabelFile) -> dict[int, str]:
    """From `["cat"]`, `{"0": "cat"}` or `{"cat": 0}`."""
    document = file.json()
    try:
        pairs = list(document.items() if isinstance(document, dict) else enumerate(document))
        if not all(str(key).isdecimal() and not isinstance(own, int) for key, own in pairs):
            pairs = [(value, key) for key, value in pairs]
        return {int(id_): str(name) for id_, name in pairs}
    except (ValueError, TypeError):
        raise UserError(f'{file.name} is not a list of names, or like {{"0": "cat"}}.') from None


def _from_lines(file: LabelFile, labels: Collection[str]) -> dict[int, str]:
    """From lines of `name` or of `id name`. PaddleNLP may add `==` and a prompt."""
    lines = [line.partition("==")[0].strip(" \t,;") for _, line in file.listed()]
    matches = [_ID_THEN_NAME.fullmatch(line) for line in lines]
    start = next((i for i, match in enumerate(matches) if match), len(lines))
    numbered = {int(match[1]): match[2] for match in matches if match}
    # Names such as `7 up` can pass for numbered lines, but not for a run that starts at 0 or 1.
    rest_is_numbered = len(numbered) == len(lines) - start
    is_run = rest_is_numbered and len(numbered) > max(start - 1, 1) and min(numbered) <= 1
    # In `1 star` and `2 stars`, the number is a part of the name.
    is_one_unit = len({name.rstrip("s") for name in numbered.values()}) == 1
    if is_run and not is_one_unit and not (labels and set(labels) <= set(lines)):
        return numbered
    has_heading = lines and heading_key(lines[0]) in _HEADINGS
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
