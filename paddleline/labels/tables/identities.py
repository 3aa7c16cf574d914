"""Finds the column that says whose each sample is, such as a patient's or an author's."""

import re
from collections.abc import Mapping, Sequence

from paddleline.data.names import heading_key, some
from paddleline.labels.listing import Unclear
from paddleline.labels.params import setting
from paddleline.labels.reading import NONE

# A heading of one of these words, alone or before `id` or `name`, is surely an identity.
_OWNERS = """group patient participant speaker user customer client author writer individual donor
    lesion specimen slide study session video conversation dialog dialogue thread""".split()
# These may as well be a class or a text, so they need an ending.
_MAYBE_OWNERS = "subject person animal plant case series scene document doc".split()
_ENDING = "(id|uid|uuid|no|nr|num|number|code|key)"
_SURE = re.compile(
    rf"({'|'.join(_OWNERS)})(name|{_ENDING})?|({'|'.join(_MAYBE_OWNERS)}){_ENDING}|mrn"
)
_ANY_ID = re.compile(r"(?i:[\W_](u?u?id))$|[a-z](Id|U?U?ID)$")
# These number the labels, or those who made them.
_NO_OWNER = re.compile(
    "class|label|categor|target|tag|type|annot|labeller|worker|rater|reviewer|licen[cs]e|fold|split"
)
_LEAST_IDS = 8  # with fewer values, an id of an unknown kind is more likely a category's
_LEAST_OWNERS = 3  # one for each split
_NOBODY = {"", "nan", "none", "null", "na", "n/a", "unknown", "anonymous", "-"}


def identity_column(
    columns: Mapping[str, Sequence[str]], labels: Sequence[object], filename: str
) -> str | None:
    """`columns` are the unused ones that `may_name_owners`, with a cell for each of `labels`."""
    found = [name for name, cells in columns.items() if _is_identity(name, cells, labels)]
    sure = [name for name in found if _SURE.fullmatch(heading_key(name))]
    # A patient's images include those of each of their lesions.
    for name in sorted(sure or found, key=lambda name: len(set(columns[name]))):
        if all(_determines(columns[other], columns[name]) for other in sure or found):
            return name
    if found:
        raise Unclear(
            f"{filename}: {some(sure or found)} could each say which samples belong together, and "
            f"must stay in one split. Choose with {setting('group_column')}, or set it to {NONE}."
        )
    return None


def may_name_owners(heading: str) -> bool:
    key = heading_key(heading)
    return bool(_SURE.fullmatch(key) or (_ANY_ID.search(heading) and not _NO_OWNER.search(key)))


def group_in(cell: str) -> str | None:
    return None if cell.lower() in _NOBODY else cell


def _is_identity(heading: str, cells: Sequence[str], labels: Sequence[object]) -> bool:
    is_sure = bool(_SURE.fullmatch(heading_key(heading)))
    owners = list(filter(group_in, cells))
    if not (_LEAST_OWNERS if is_sure else _LEAST_IDS) <= len(set(owners)) < len(owners):
        return False
    is_the_class = _determines(labels, cells)  # a class with one owner could never be held out
    return not is_the_class or len(set(labels)) == 1


def _determines(first: Sequence[object], second: Sequence[object]) -> bool:
    """Whether rows that agree in the first also agree in the second."""
    pairs = {pair for pair in zip(first, second, strict=True) if "" not in pair}
    return len(pairs) == len({own for own, _ in pairs})
